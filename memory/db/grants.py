"""Other roles that can read our tables. Some hosts grant every new table to the role of a public web API."""

from memory.db import sql

# The roles that are granted a table of ours with no row security, or that will be granted any new table.
READERS = """
    SELECT DISTINCT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM (
        SELECT relowner, (aclexplode(relacl)).* FROM pg_class
        WHERE starts_with(relname, 'memory_') AND relkind IN ('r', 'p') AND pg_table_is_visible(oid)
          AND NOT relrowsecurity
        UNION ALL
        SELECT defaclrole, (aclexplode(defaclacl)).* FROM pg_default_acl
        WHERE defaclobjtype = 'r' AND pg_get_userbyid(defaclrole) = current_user
          AND defaclnamespace IN (0, (SELECT oid FROM pg_namespace WHERE nspname = current_schema()))
    ) grants WHERE privilege_type = 'SELECT' AND grantee <> relowner AND pg_get_userbyid(grantee) <> current_user
    ORDER BY 1
"""
# The roles that Supabase and PostgREST give to anyone on the web.
GRANTED_TO_THE_WEB = """
    SELECT DISTINCT oid::regclass::text, grantee::regrole::text FROM pg_class, aclexplode(relacl)
    WHERE starts_with(relname, 'memory_') AND relkind IN ('r', 'p') AND pg_table_is_visible(oid) AND NOT relrowsecurity
      AND pg_get_userbyid(grantee) IN ('anon', 'authenticated', 'web_anon') AND pg_has_role(relowner, 'USAGE')
      AND grantee <> relowner AND pg_get_userbyid(grantee) <> current_user
"""


def problem() -> tuple[str, str] | None:
    """What is wrong, and the cure."""
    roles = ", ".join(role for (role,) in sql.rows(READERS))
    if not roles:
        return None
    [(schema,)] = sql.rows("SELECT quote_ident(current_schema())")
    revoke = f"EXECUTE format('REVOKE ALL ON %s FROM {roles}', name)"
    tables = "SELECT oid::regclass FROM pg_class WHERE starts_with(relname, 'memory_') AND relkind IN ('r', 'p')"
    return (
        f"Other database roles can read every memory: {roles}.",
        f"Unless that is meant, run: ALTER DEFAULT PRIVILEGES IN SCHEMA {schema} REVOKE ALL ON TABLES FROM {roles}; "
        f"ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM {roles}; "
        f"DO $$ DECLARE name regclass; BEGIN FOR name IN {tables} LOOP {revoke}; END LOOP; END $$;",
    )


def revoke_from_web_roles() -> None:
    """Revokes only the web roles' grants. Any other role may be the one that the site or its backups connect with."""
    for table, role in sql.rows(GRANTED_TO_THE_WEB):
        sql.rows(f"REVOKE ALL ON {table} FROM {role}")
