-- Takes back what default privileges gave to other roles, as hosted services set them up to.
-- It runs at every start, since restoring a dump hands them out again.
-- A grant to a role that has no default privileges was made on purpose, and stays.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        WITH objects AS (
            SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass AS object,
                   relname AS name, relnamespace AS schema, relowner AS owner, relacl AS grants
            FROM pg_class
            UNION ALL
            SELECT 'FUNCTION ' || oid::regprocedure, proname, pronamespace, proowner, coalesce(proacl, acldefault('f', proowner))
            FROM pg_proc
        )
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s CASCADE', object, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM objects, aclexplode(grants)
        WHERE schema = to_regnamespace(quote_ident(current_schema)) AND name LIKE 'allot\_%'
          AND pg_has_role(owner, 'USAGE') AND grantee <> owner
          AND (grantee = 0 OR grantee IN (SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl))
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
