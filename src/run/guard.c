#include "run/guard.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "client/subtree.h"
#include "console/log.h"
#include "engine/shard.h"

/* Servers look for expired sessions only every few seconds. */
#define EXPIRY_DELAY_NS (5 * NS_PER_SECOND)
#define POLL_PAUSE_NS (200 * NS_PER_MS)

typedef struct {
    TreeScan scan;
    uint64_t node_count; /* that may be removed or overwritten */
    bool is_count_cut_short;
    PathList scopes;
    PathList left_overs; /* sorted; those of the nested roots that an earlier run has made */
} Findings;

static void findings_free(Findings *findings)
{
    tree_scan_free(&findings->scan);
    path_list_free(&findings->scopes);
    path_list_free(&findings->left_overs);
}

void impact_free(Impact *impact)
{
    path_list_free(&impact->cleared);
    path_list_free(&impact->changed);
    path_list_free(&impact->existing);
    path_list_free(&impact->scopes);
    path_list_free(&impact->nested_roots);
}

static void add_scope(Findings *findings, const Impact *impact, Bytes path)
{
    if (path_list_sorted_covers(&findings->left_overs, path))
        return;
    Bytes scope = impact->has_chroot ? bytes_of("/") : path_top_level(path);
    if (impact->prefix_bytes)
        scope = (Bytes){path.data, impact->prefix_bytes};
    PathList *scopes = &findings->scopes;
    if (scopes->count == 0 || !bytes_equal(scope, path_list_get(scopes, scopes->count - 1)))
        path_list_add(scopes, scope);
}

static bool look_at_changed(Findings *findings, const Impact *impact, Session *session,
                            Error *error)
{
    NodeStatus *statuses = subtree_read_status(session, &impact->changed, error);
    if (!statuses)
        return false;
    for (size_t i = 0; i < impact->changed.count; i++) {
        if (!statuses[i].exists)
            continue;
        Bytes path = path_list_get(&impact->changed, i);
        findings->node_count++;
        add_scope(findings, impact, path);
        if (stat_is_ephemeral(statuses[i].stat)) /* even if the walk should not get there */
            tree_scan_note_ephemeral(&findings->scan, path, statuses[i].stat);
    }
    free(statuses);
    findings->node_count += impact->existing.count;
    for (size_t i = 0; i < impact->existing.count; i++)
        add_scope(findings, impact, path_list_get(&impact->existing, i));
    return true;
}

static bool look_at_nested_roots(Findings *findings, const Impact *impact, Session *session,
                                 Error *error)
{
    TreeScan *scan = &findings->scan;
    PathList one = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < impact->nested_roots.count; i++) {
        Bytes root = path_list_get(&impact->nested_roots, i);
        uint64_t count_before = scan->node_count;
        scan->has_unexpected_node = false;
        path_list_clear(&one);
        path_list_add(&one, root);
        ok = tree_scan_run(scan, session, &one, error);
        uint64_t count = scan->node_count - count_before;
        if (!scan->has_unexpected_node && count >= impact->count_enough(impact->context, root))
            path_list_add(&findings->left_overs, root);
        if (path_list_sorted_contains(&impact->cleared, root))
            findings->node_count += count;
    }
    path_list_free(&one);
    return ok;
}

static bool look_at_cleared(Findings *findings, const Impact *impact, Session *session,
                            Error *error)
{
    TreeScan *scan = &findings->scan;
    uint64_t count_before = scan->node_count;
    PathList existing = {0};
    scan->skipped = &impact->nested_roots;
    bool ok = subtree_select_existing(session, &impact->cleared, &existing, error) &&
              tree_scan_run(scan, session, &existing, error);
    findings->node_count += scan->node_count - count_before;
    findings->is_count_cut_short = existing.count && (scan->is_cut_short || scan->unreadable_count);
    for (size_t i = 0; i < existing.count; i++)
        add_scope(findings, impact, path_list_get(&existing, i));
    path_list_free(&existing);
    return ok;
}

static bool look_at_scopes(Findings *findings, const Impact *impact, Session *session, Error *error)
{
    for (size_t i = 0; i < impact->scopes.count; i++)
        add_scope(findings, impact, path_list_get(&impact->scopes, i));
    path_list_sort_unique(&findings->scopes);
    PathList seen = {0};
    path_list_add_all(&seen, &impact->cleared);
    path_list_add_all(&seen, &impact->nested_roots);
    path_list_sort(&seen);
    TreeScan *scan = &findings->scan;
    scan->skipped = &seen;
    scan->stops_at_unexpected_ephemeral = true;
    bool ok = tree_scan_run(scan, session, &findings->scopes, error);
    scan->skipped = NULL;
    path_list_free(&seen);
    return ok;
}

static TreeScan start_scan(const Impact *impact)
{
    return (TreeScan){.is_ignored = path_coordinates_runs,
                      .is_expected = impact->is_expected,
                      .context = impact->context};
}

static bool look(Findings *findings, const Impact *impact, Session *session, bool is_forced,
                 Error *error)
{
    *findings = (Findings){.scan = start_scan(impact)};
    return look_at_nested_roots(findings, impact, session, error) &&
           look_at_cleared(findings, impact, session, error) &&
           look_at_changed(findings, impact, session, error) &&
           (is_forced || findings->scan.unexpected_ephemeral.size ||
            look_at_scopes(findings, impact, session, error));
}

static void announce(const Findings *findings, const Impact *impact)
{
    if (findings->node_count)
        log_line("%s %s%" PRIu64 " existing node%s", impact->subject,
                 findings->is_count_cut_short ? "at least " : "", findings->node_count,
                 findings->node_count == 1 ? "" : "s");
}

/* Succeeds whether or not the node goes in time. */
static bool await_removal(Session *session, Bytes path, int64_t deadline_ns, Error *error)
{
    PathList awaited = {0}, existing = {0};
    path_list_add(&awaited, path);
    bool ok;
    do {
        io_loop_turn_for(session->link.loop, POLL_PAUSE_NS);
        path_list_clear(&existing);
        ok = (!interrupt_received() || error_set(error, "interrupted")) &&
             subtree_select_existing(session, &awaited, &existing, error);
    } while (ok && existing.count && clock_now_ns() < deadline_ns);
    path_list_free(&awaited);
    path_list_free(&existing);
    return ok;
}

/* The ephemeral node that makes the tree look live, or an empty path. */
static Bytes sign_of_life(const Findings *findings, const Impact *impact)
{
    const TreeScan *scan = &findings->scan;
    return buffer_bytes(scan->unexpected_ephemeral.size || !impact->awaits_expected
                            ? &scan->unexpected_ephemeral
                            : &scan->expected_ephemeral);
}

static bool may_expire(const Findings *findings, const Impact *impact)
{
    return findings->scan.unexpected_ephemeral.size == 0 && sign_of_life(findings, impact).size;
}

static bool await_expiry(Findings *findings, const Impact *impact, Session *session, Error *error)
{
    int64_t limit_ns = session_endpoint(session)->session_timeout_ms * NS_PER_MS + EXPIRY_DELAY_NS;
    int64_t deadline_ns = clock_now_ns() + limit_ns;
    log_line("Waiting up to %.0f s for the session that owns %.*s to expire",
             clock_seconds(limit_ns), BYTES_SHOWN(sign_of_life(findings, impact)));
    bool ok = true;
    while (ok && may_expire(findings, impact) && clock_now_ns() < deadline_ns) {
        ok = await_removal(session, sign_of_life(findings, impact), deadline_ns, error);
        findings_free(findings);
        *findings = (Findings){0};
        ok = ok && look(findings, impact, session, false, error);
    }
    return ok;
}

static bool refuse_if_live(const Findings *findings, const Impact *impact, Error *error)
{
    Bytes ephemeral = sign_of_life(findings, impact);
    if (ephemeral.size)
        return error_set(error,
                         "the data there looks live: %.*s is an ephemeral node of another session. "
                         "%s, or, if this data may be destroyed, pass --force",
                         BYTES_SHOWN(ephemeral), impact->advice);
    if (findings->scan.is_cut_short)
        log_line("Warning: the search for other sessions' nodes ended at its limit of %d nodes, "
                 "and found none",
                 TREE_SCAN_MAX_NODES);
    if (findings->scan.unreadable_count)
        log_line("Warning: ACLs kept the search for other sessions' nodes out of %" PRIu64
                 " subtree%s",
                 findings->scan.unreadable_count, findings->scan.unreadable_count == 1 ? "" : "s");
    return true;
}

bool guard_check(Impact *impact, Session *session, bool is_forced, Error *error)
{
    path_list_sort(&impact->cleared);
    path_list_sort(&impact->nested_roots);
    Findings findings;
    bool ok = look(&findings, impact, session, is_forced, error);
    if (ok && !is_forced && may_expire(&findings, impact))
        ok = await_expiry(&findings, impact, session, error);
    if (ok)
        announce(&findings, impact);
    ok = ok && (is_forced || refuse_if_live(&findings, impact, error));
    findings_free(&findings);
    return ok;
}

bool guard_check_briefly(const Impact *impact, Session *session, bool *is_live, Error *error)
{
    TreeScan scan = start_scan(impact);
    scan.is_brief = scan.stops_at_unexpected_ephemeral = true;
    bool ok = tree_scan_run(&scan, session, &impact->cleared, error);
    *is_live = scan.unexpected_ephemeral.size > 0;
    if (*is_live)
        ok = error_set(error,
                       "another session has made the ephemeral node %.*s during the run, so the "
                       "data there looks live",
                       BYTES_SHOWN(buffer_bytes(&scan.unexpected_ephemeral)));
    tree_scan_free(&scan);
    return ok;
}

/* NULL if the list has none. */
static const char *find_system_root(const PathList *paths)
{
    static const char *const SYSTEM_ROOTS[] = {"/clickhouse", "/hbase", "/kafka", "/brokers",
                                               "/solr"};
    for (size_t i = 0; i < paths->count; i++)
        for (size_t k = 0; k < COUNT_OF(SYSTEM_ROOTS); k++)
            if (bytes_equal(path_list_get(paths, i), bytes_of(SYSTEM_ROOTS[k])))
                return SYSTEM_ROOTS[k];
    return NULL;
}

bool guard_check_root_names(const PathList *existing_roots, Error *error)
{
    const char *root = find_system_root(existing_roots);
    return !root || error_set(error,
                              "the root %s exists, and a real system keeps its data under that "
                              "name; a setup wipes all of its root. To use a node below it, give "
                              "the root a name such as '%s/bench', or, if this data may be "
                              "destroyed, pass --force",
                              root, root + 1);
}

bool guard_spare_system_roots(const PathList *existing_nodes, Error *error)
{
    const char *root = find_system_root(existing_nodes);
    return !root || error_set(error,
                              "%s exists, and a real system keeps its data under that name; the "
                              "start tree would add nodes to it. Put the tree below a new path "
                              "with --prefix, or, if this data may be destroyed, pass --force",
                              root);
}
