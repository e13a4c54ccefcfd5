#include "executor/trace/database-private.h"

bool database_fail_damaged(const Database *database, GError **error, const char *what) {
    return hlo_fail(error, HLO_ERROR_INVALID, "%s: the trace is damaged: %s", database->name, what);
}

static bool fail(const Database *database, int status, GError **error) {
    const char *message = sqlite3_errmsg(database->connection);
    // Our statements are right, so one that SQLite refuses met a schema that is not ours.
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR)
        return database_fail_damaged(database, error, message);
    int cause = sqlite3_system_errno(database->connection);
    if (cause && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN))
        message = g_strerror(cause);
    return hlo_fail(error, HLO_ERROR_IO, "%s: %s", database->name, message);
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

Database *database_open(const char *path, const char *name, int flags, GError **error) {
    g_autoptr(Database) database = g_new0(Database, 1);
    database->name = g_strdup(name);
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    g_rec_mutex_init(&database->lock);
    // SQLite gives some relative names, such as `file:x` and `:memory:`, a meaning of their own.
    g_autofree char *plain =
        *path && !g_path_is_absolute(path) ? g_strconcat("./", path, NULL) : g_strdup(path);
    int status = sqlite3_open_v2(plain, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL);
    if (status != SQLITE_OK) {
        fail(database, status, error);
        return NULL;
    }
    // Traces arrive with bug reports, so nothing that one defines may run.
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_busy_timeout(database->connection, 1000);
    return g_steal_pointer(&database);
}

void database_close(Database *database) {
    if (!database)
        return;
    g_hash_table_unref(database->statements);
    sqlite3_close(database->connection);
    g_rec_mutex_clear(&database->lock);
    g_free(database->name);
    g_free(database);
}

bool database_execute(Database *database, const char *sql, GError **error) {
    int status = sqlite3_exec(database->connection, sql, NULL, NULL, NULL);
    return status == SQLITE_OK || fail(database, status, error);
}

Query query_begin(Database *database, const char *sql, HloInts integers) {
    g_rec_mutex_lock(&database->lock);
    Query query = {database, g_hash_table_lookup(database->statements, sql), SQLITE_OK};
    if (!query.statement) {
        query.status = sqlite3_prepare_v2(database->connection, sql, -1, &query.statement, NULL);
        g_hash_table_insert(database->statements, (void *)sql, query.statement);
    }
    for (int i = 0; i < integers.count; i++)
        sqlite3_bind_int64(query.statement, i + 1, integers.at[i]);
    return query;
}

void query_clear(Query *query) {
    sqlite3_reset(query->statement);
    g_rec_mutex_unlock(&query->database->lock);
}

bool query_next(Query *query) {
    if (query->status == SQLITE_OK || query->status == SQLITE_ROW)
        query->status = sqlite3_step(query->statement);
    return query->status == SQLITE_ROW;
}

bool query_check(const Query *query, GError **error) {
    return query->status == SQLITE_ROW || query->status == SQLITE_DONE ||
           fail(query->database, query->status, error);
}

bool query_run(Query *query, GError **error) {
    query_next(query);
    return query_check(query, error);
}

bool query_expect_row(Query *query, const char *missing, GError **error) {
    return query_next(query) ||
           (query_check(query, error) && database_fail_damaged(query->database, error, missing));
}

bool database_integer(Database *database, const char *sql, HloInts integers, int64_t *value,
                      GError **error) {
    g_auto(Query) query = query_begin(database, sql, integers);
    if (query_next(&query) && !query_is_null(&query, 0))
        *value = query_integer(&query, 0);
    return query_check(&query, error);
}

bool database_run(Database *database, const char *sql, HloInts integers, GError **error) {
    g_auto(Query) query = query_begin(database, sql, integers);
    return query_run(&query, error);
}
