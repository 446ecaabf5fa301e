// Written by generate.js. Do not edit.
export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Routes: {
            "DELETE /block": {
                query: {
                    key: string;
                    owner: string;
                    /** @enum {string} */
                    scope: "user" | "agent" | "shared";
                };
                reply: null;
            };
            "DELETE /chat/messages": {
                query: {
                    agent?: string;
                    session?: string;
                    user?: string;
                };
                reply: components["schemas"]["Cleared"];
            };
            "DELETE /memories/{id}": {
                reply: components["schemas"]["Deleted"];
            };
            "GET /block": {
                query: {
                    key: string;
                    owner: string;
                    /** @enum {string} */
                    scope: "user" | "agent" | "shared";
                };
                reply: components["schemas"]["BlockRecord"] | null;
            };
            "GET /block/history": {
                query: {
                    cursor?: string;
                    key: string;
                    limit?: number;
                    owner: string;
                    /** @enum {string} */
                    scope: "user" | "agent" | "shared";
                };
                reply: components["schemas"]["Paged_BlockRevision_"];
            };
            "GET /blocks": {
                query: {
                    owner: string;
                    /** @enum {string} */
                    scope: "user" | "agent" | "shared";
                };
                reply: components["schemas"]["Paged_BlockRecord_"];
            };
            "GET /chat/messages": {
                query: {
                    agent?: string;
                    /** @description Take `limit` as it is, even if no provider would accept the result. */
                    exact?: boolean;
                    limit?: number;
                    max_tokens?: number;
                    session?: string;
                    user?: string;
                };
                reply: components["schemas"]["ChatItems"];
            };
            "GET /chats": {
                query: {
                    cursor?: string;
                    /** @enum {string} */
                    direction?: "asc" | "desc";
                    limit?: number;
                    offset?: number;
                    /** @enum {string} */
                    sort_by?: "created_at" | "updated_at";
                    user: string;
                };
                reply: components["schemas"]["Paged_ChatInfo_"];
            };
            "GET /memories": {
                query: {
                    after?: string;
                    agent?: string;
                    all_users?: boolean;
                    as_of?: string;
                    before?: string;
                    category?: string;
                    cursor?: string;
                    /** @enum {string} */
                    direction?: "asc" | "desc";
                    filter?: {
                        [key: string]: unknown;
                    };
                    limit?: number;
                    /** @enum {string} */
                    memory_type?: "episodic" | "semantic" | "procedural" | "entity" | "relationship" | "custom" | "declarative";
                    offset?: number;
                    session?: string;
                    /** @enum {string} */
                    sort_by?: "created_at" | "updated_at";
                    user?: string;
                };
                reply: components["schemas"]["Paged_MemoryRecord_"];
            };
            "GET /memories/{id}": {
                query: {
                    refresh_ttl?: boolean;
                };
                reply: components["schemas"]["MemoryRecord"];
            };
            "GET /memories/{id}/history": {
                query: {
                    cursor?: string;
                    limit?: number;
                };
                reply: components["schemas"]["Paged_Version_"];
            };
            "GET /profile": {
                query: {
                    agent?: string;
                    as_of?: string;
                    /** @description The oldest are left out first. */
                    max_tokens?: number;
                    timezone?: string;
                    user: string;
                };
                reply: components["schemas"]["Profile"];
            };
            "GET /recalls": {
                query: {
                    agent?: string;
                    cursor?: string;
                    /** @enum {string} */
                    direction?: "asc" | "desc";
                    limit?: number;
                    offset?: number;
                    session?: string;
                    /** @constant */
                    sort_by?: "created_at";
                    user?: string;
                };
                reply: components["schemas"]["Paged_RecallInfo_"];
            };
            "GET /recalls/{id}": {
                reply: components["schemas"]["RecallInfo"];
            };
            "PATCH /block": {
                query: {
                    key: string;
                    owner: string;
                    /** @enum {string} */
                    scope: "user" | "agent" | "shared";
                };
                body: components["schemas"]["BlockEdit"];
                reply: components["schemas"]["BlockRecord"];
            };
            "PATCH /memories/{id}": {
                body: components["schemas"]["MemoryChange"];
                reply: components["schemas"]["MemoryRecord"];
            };
            "POST /chat/messages": {
                body: components["schemas"]["NewChatItems"];
                reply: components["schemas"]["Items_MessageRecord_"];
            };
            "POST /chat/pop": {
                body: components["schemas"]["ChatName"];
                reply: components["schemas"]["ChatItem"] | null;
            };
            "POST /chat/prompt": {
                body: components["schemas"]["ChatPrompt"];
                reply: components["schemas"]["ChatItems"];
            };
            "POST /context": {
                body: components["schemas"]["ContextRequest"];
                reply: components["schemas"]["Context"];
            };
            "POST /forget": {
                body: components["schemas"]["Forget"];
                reply: components["schemas"]["Forgotten"];
            };
            "POST /memories": {
                body: components["schemas"]["OneMemory"];
                reply: components["schemas"]["MemoryRecord"];
            };
            "POST /memories/batch": {
                body: components["schemas"]["NewMemories"];
                reply: components["schemas"]["Items_MemoryRecord_"];
            };
            "POST /memories/{id}/restore": {
                body: components["schemas"]["Restore"];
                reply: components["schemas"]["MemoryRecord"];
            };
            "POST /search": {
                body: components["schemas"]["Search"];
                reply: components["schemas"]["Found"];
            };
            "POST /withdrawals": {
                body: components["schemas"]["Withdraw"];
                reply: components["schemas"]["Items_Withdrawn_"];
            };
            "PUT /block": {
                query: {
                    key: string;
                    owner: string;
                    /** @enum {string} */
                    scope: "user" | "agent" | "shared";
                };
                body: components["schemas"]["BlockSave"];
                reply: components["schemas"]["BlockRecord"];
            };
        };
        Cleared: {
            deleted: number;
        };
        Deleted: {
            id: string;
            deleted_at: string;
            jobs: string[];
        };
        BlockRecord: {
            /** @enum {string} */
            scope: "user" | "agent" | "shared";
            owner: string;
            key: string;
            content: string;
            char_limit: number;
            updated_at: string;
            description: string;
            read_only: boolean;
            version: number;
        };
        Paged_BlockRevision_: {
            items: components["schemas"]["BlockRevision"][];
            next: string | null;
        };
        BlockRevision: {
            version: number;
            content: string;
            changed_at: string;
            via: string;
        };
        Paged_BlockRecord_: {
            items: components["schemas"]["BlockRecord"][];
            next: string | null;
        };
        ChatItems: {
            items: {
                [key: string]: unknown;
            }[];
            classes: (string | null)[];
        };
        Paged_ChatInfo_: {
            items: components["schemas"]["ChatInfo"][];
            next: string | null;
        };
        ChatInfo: {
            session: string;
            title: string | null;
            shared: boolean;
            created_at: string;
            updated_at: string;
        };
        Paged_MemoryRecord_: {
            items: components["schemas"]["MemoryRecord"][];
            next: string | null;
        };
        MemoryRecord: {
            /** @constant */
            kind: "memory";
            id: string;
            content: string;
            metadata: {
                [key: string]: unknown;
            };
            user: string | null;
            agent: string | null;
            session: string | null;
            occurred_at: string;
            expires_at: string | null;
            language: string;
            created_at: string;
            updated_at: string;
            memory_type: string;
            category: string;
            key: string | null;
            pinned: boolean;
            added_by: string | null;
            version: number;
            superseded_at: string | null;
        };
        Paged_Version_: {
            items: components["schemas"]["Version"][];
            next: string | null;
        };
        Version: {
            version: number;
            content: string;
            memory_type: string;
            category: string;
            metadata: {
                [key: string]: unknown;
            };
            occurred_at: string;
            changed_at: string;
            via: string;
        };
        /** @description What is known of a person, by topic. */
        Profile: {
            text: string;
            tokens: number;
            statements: components["schemas"]["Statement"][];
            facts: components["schemas"]["MemoryRecord"][];
        };
        /** @description A sentence in which a user says something lasting about themselves, in their own words. */
        Statement: {
            id: string;
            text: string;
            /** @enum {string} */
            kind: "limit" | "instruction" | "fact" | "plan";
            topic: ("identity" | "health" | "food" | "family" | "pets" | "home" | "location" | "work" | "education" | "money" | "schedule" | "travel" | "transport" | "fitness" | "sports" | "hobbies" | "media" | "style" | "shopping" | "tech" | "beliefs") | null;
            day: string;
            message_id: string;
        };
        Paged_RecallInfo_: {
            items: components["schemas"]["RecallInfo"][];
            next: string | null;
        };
        /** @description What one turn of a chat was given from memory. */
        RecallInfo: {
            id: string;
            user: string | null;
            agent: string | null;
            session: string;
            message_id: string | null;
            created_at: string;
            text: string;
            lines: components["schemas"]["RecallLine"][];
            earlier: string[];
        };
        RecallLine: {
            kind: string;
            id: string;
            text: string | null;
            reason: string;
            /** @enum {string} */
            state: "unchanged" | "edited" | "superseded" | "expired" | "withdrawn" | "deleted";
        };
        BlockEdit: {
            /** @description Refuse unless the block is at this version; 0 if it is new. */
            version?: number | null;
            /** @enum {string} */
            action: "append" | "replace" | "remove";
            /** @description What to append, or to put in place of `match`. */
            content?: string;
            /** @description What to replace, which must occur once, or what marks the entries to remove. */
            match?: string;
            /** @description Between entries. */
            separator?: string;
        };
        MemoryChange: {
            /** @description Embed before returning. Otherwise the background does it. */
            wait?: boolean;
            occurred_at?: string;
            /** @description Replaces the metadata. */
            metadata?: {
                [key: string]: unknown;
            } | null;
            language?: string;
            /** @description Seconds; null means never. */
            ttl_seconds?: number | null;
            content?: string;
            /** @enum {string} */
            memory_type?: "episodic" | "semantic" | "procedural" | "entity" | "relationship" | "custom" | "declarative";
            category?: string;
            pinned?: boolean;
            /** @description Refuse the change unless this is the current version. */
            version?: number | null;
        };
        NewChatItems: {
            /** @description Embed before returning. Otherwise the background does it. */
            wait?: boolean;
            user?: string | number;
            agent?: string | number | null;
            /** @description The name that you gave it. Each agent has its own default. */
            session?: string | number;
            items: {
                [key: string]: unknown;
            }[];
            /** @description For the Python client: the SDK's class of each item. */
            classes?: (string | null)[];
            /** @description Leave out an item whose `id` the session has already. */
            skip_known_ids?: boolean;
            /** @description Keep them out of all recall until a later call confirms them. */
            pending?: boolean;
            /** @description The ids of pending messages that may be recalled. */
            confirms?: string[];
            /** @description The ids of the latest items before these. What was stored after those is another branch of the conversation, and is no longer recalled. */
            branch?: (string | number)[] | null;
            /** @description These are a compacted history, which starts with them. What was said before is still recalled. */
            replaces_history?: boolean;
        };
        Items_MessageRecord_: {
            items: components["schemas"]["MessageRecord"][];
        };
        MessageRecord: {
            /** @constant */
            kind: "message";
            id: string;
            content: string;
            metadata: {
                [key: string]: unknown;
            };
            user: string | null;
            agent: string | null;
            session: string | null;
            occurred_at: string;
            expires_at: string | null;
            language: string;
            created_at: string;
            updated_at: string;
            role: string;
            name: string;
            position: number;
            external_id: string | null;
            parts: {
                [key: string]: unknown;
            }[] | null;
            tool_calls: {
                [key: string]: unknown;
            }[] | null;
            tool_call_id: string;
        };
        ChatName: {
            user?: string | number;
            agent?: string | number | null;
            /** @description The name that you gave it. Each agent has its own default. */
            session?: string | number;
        };
        /** @description A message as its provider wrote it. */
        ChatItem: {
            item: {
                [key: string]: unknown;
            };
            python_class: string | null;
        };
        ChatPrompt: {
            filter?: {
                [key: string]: unknown;
            } | null;
            after?: string | null;
            before?: string | null;
            as_of?: string | null;
            min_relevance?: number | null;
            /** @description Decides what a day is. By default, the server's. */
            timezone?: string | null;
            /** @description By default, all but items. */
            kinds?: ("memory" | "message" | "doc" | "item")[] | null;
            /** @description Of messages, only these roles'. */
            roles?: ("user" | "assistant" | "system" | "developer" | "tool" | "function")[] | null;
            /** @description Leave out this session's messages. */
            exclude_session?: string | number | null;
            user?: string | number;
            agent?: string | number | null;
            /** @description The name that you gave it. Each agent has its own default. */
            session?: string | number;
            /** @description For the history and the recall. */
            max_tokens?: number;
            /** @description For one turn's recall. By default, a quarter of `max_tokens` and at most 2,000. */
            recall_tokens?: number | null;
            /** @description A framework's own messages, in place of the stored ones. They are not cut. */
            history?: {
                [key: string]: unknown;
            }[] | null;
        };
        ContextRequest: {
            filter?: {
                [key: string]: unknown;
            } | null;
            after?: string | null;
            before?: string | null;
            as_of?: string | null;
            min_relevance?: number | null;
            /** @description Decides what a day is. By default, the server's. */
            timezone?: string | null;
            /** @description By default, all but items. */
            kinds?: ("memory" | "message" | "doc" | "item")[] | null;
            /** @description Of messages, only these roles'. */
            roles?: ("user" | "assistant" | "system" | "developer" | "tool" | "function")[] | null;
            /** @description Leave out this session's messages. */
            exclude_session?: string | number | null;
            user?: string | number;
            agent?: string | number | null;
            session?: string | number | null;
            /** @description A question, or the latest messages of the conversation. */
            query?: string | components["schemas"]["QueryMessage"][];
            max_tokens?: number;
            /** @description With an agent alone: a session with no user, whose records count too. */
            visitor_session?: string | number | null;
            /** @description Record the context as a recall of this chat. */
            for_session?: string | number | null;
            /** @description With `for_session`: leave out of `text` what the chat was given before. */
            only_new?: boolean;
            /** @description With an agent: use the profile that other agents have learnt too. */
            whole_profile?: boolean;
        };
        /** @description A message of any provider. Only its role and its text count. */
        QueryMessage: {
            role?: string;
            content?: string | {
                [key: string]: unknown;
            }[] | null;
        } & {
            [key: string]: unknown;
        };
        Context: {
            text: string;
            tokens: number;
            items: components["schemas"]["Hit"][];
            blocks: components["schemas"]["BlockRecord"][];
            degraded: boolean;
            statements: components["schemas"]["Statement"][];
            id: string | null;
        };
        /** @description A search result. For a doc, `content` is its best passage; a long memory or message has that in `passage`. */
        Hit: {
            kind: string;
            id: string;
            content: string;
            metadata: {
                [key: string]: unknown;
            };
            user: string | null;
            agent: string | null;
            session: string | null;
            occurred_at: string;
            expires_at: string | null;
            score: number;
            similarity: number | null;
            position: number;
            relevance: number;
            day: string | null;
            passage: string | null;
            memory_type: string | null;
            category: string | null;
            key: string | null;
            pinned: boolean;
            added_by: string | null;
            role: string | null;
            name: string | null;
            external_id: string | null;
            title: string | null;
            section: string | null;
            explain: {
                [key: string]: number;
            } | null;
            around: components["schemas"]["MessageRecord"][];
        };
        Forget: {
            user?: string | number;
            agent?: string | number | null;
            session?: string | number | null;
            filter?: {
                [key: string]: unknown;
            } | null;
            /** @description With an agent alone: also erase what its users have with it. */
            all_users?: boolean;
            dry_run?: boolean;
        };
        Forgotten: {
            deleted: {
                [key: string]: number;
            };
        };
        OneMemory: {
            /** @description Embed before returning. Otherwise the background does it. */
            wait?: boolean;
            occurred_at?: string | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            language?: string | null;
            /** @description Seconds; null means never. */
            ttl_seconds?: number | null;
            user?: string | number;
            agent?: string | number | null;
            session?: string | number | null;
            content: string;
            /** @enum {string} */
            memory_type?: "episodic" | "semantic" | "procedural" | "entity" | "relationship" | "custom" | "declarative";
            category?: string;
            key?: string | number | null;
            /** @description Your own id. Writing it again replaces the memory. */
            id?: string | number | null;
            supersedes?: string | number | null;
            /** @description Then it is in every context. */
            pinned?: boolean;
            /** @description Add it to the agent's knowledge, in the user's name. */
            shared?: boolean;
        };
        NewMemories: {
            /** @description Embed before returning. Otherwise the background does it. */
            wait?: boolean;
            items: components["schemas"]["NewMemory"][];
        };
        NewMemory: {
            occurred_at?: string | null;
            metadata?: {
                [key: string]: unknown;
            } | null;
            language?: string | null;
            /** @description Seconds; null means never. */
            ttl_seconds?: number | null;
            user?: string | number;
            agent?: string | number | null;
            session?: string | number | null;
            content: string;
            /** @enum {string} */
            memory_type?: "episodic" | "semantic" | "procedural" | "entity" | "relationship" | "custom" | "declarative";
            category?: string;
            key?: string | number | null;
            /** @description Your own id. Writing it again replaces the memory. */
            id?: string | number | null;
            supersedes?: string | number | null;
            /** @description Then it is in every context. */
            pinned?: boolean;
            /** @description Add it to the agent's knowledge, in the user's name. */
            shared?: boolean;
        };
        Items_MemoryRecord_: {
            items: components["schemas"]["MemoryRecord"][];
        };
        Restore: {
            version: number;
        };
        Search: {
            filter?: {
                [key: string]: unknown;
            } | null;
            after?: string | null;
            before?: string | null;
            as_of?: string | null;
            min_relevance?: number | null;
            /** @description Decides what a day is. By default, the server's. */
            timezone?: string | null;
            query: string;
            /** @enum {string} */
            mode?: "hybrid" | "vector" | "text";
            /** @description The vector's weight against the keywords'. */
            alpha?: number | null;
            min_similarity?: number | null;
            all_words?: boolean;
            diversity?: number;
            recency?: number;
            limit?: number;
            offset?: number;
            explain?: boolean;
            /** @description By default, all but items. */
            kinds?: ("memory" | "message" | "doc" | "item")[] | null;
            /** @description Of messages, only these roles'. */
            roles?: ("user" | "assistant" | "system" | "developer" | "tool" | "function")[] | null;
            /** @description Leave out this session's messages. */
            exclude_session?: string | number | null;
            user?: string | number;
            agent?: string | number | null;
            session?: string | number | null;
            all_users?: boolean;
            memory_type?: ("episodic" | "semantic" | "procedural" | "entity" | "relationship" | "custom" | "declarative") | null;
            category?: string | null;
            max_tokens?: number | null;
            /** @description Turns to bring on each side of a message. */
            around?: number;
            refresh_ttl?: boolean | null;
        };
        Found: {
            items: components["schemas"]["Hit"][];
            degraded: boolean;
        };
        Withdraw: {
            user: string | number;
            /** @description Of statements, messages or facts. */
            ids?: (string | number)[];
            /** @description A subject, such as `my diagnosis`. */
            about?: string | null;
            /** @description Leave alone what the user told other agents. */
            agent?: string | number | null;
            dry_run?: boolean;
        };
        Items_Withdrawn_: {
            items: components["schemas"]["Withdrawn"][];
        };
        /** @description A sentence of a message, or a fact, that is taken out of all recall. */
        Withdrawn: {
            withdrawal: string;
            /** @enum {string} */
            kind: "message" | "memory";
            id: string;
            text: string;
            role: string | null;
        };
        BlockSave: {
            /** @description Refuse unless the block is at this version; 0 if it is new. */
            version?: number | null;
            content: string;
            char_limit?: number | null;
            read_only?: boolean | null;
            description?: string | null;
        };
        Problem: {
            code: string;
            message: string;
            details: components["schemas"]["FieldProblem"][];
        };
        FieldProblem: {
            field: string;
            message: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
