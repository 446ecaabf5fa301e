// With no validatorUrl, the page calls nothing but this server.
SwaggerUIBundle({ url: "schema", dom_id: "#reference", validatorUrl: null, deepLinking: true });
