
    UPDATE memory_searchindex SET revision = '751bff37182d3f1213fa05d7196b954e230abad9'
    WHERE provider = 'local' AND model IN ('Xenova/all-MiniLM-L6-v2', 'Xenova/all-MiniLM-L6-v2-int8')
;
