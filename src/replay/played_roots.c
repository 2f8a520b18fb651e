#include "replay/played_roots.h"

#include <stdlib.h>

static void forget(PlayedRoots *roots, Bytes path)
{
    PlayedRoot *root;
    HASH_FIND(hh, roots->first, path.data, path.size, root);
    if (root)
        HASH_DEL(roots->first, root);
    free(root);
}

static void remember(PlayedRoots *roots, Bytes path, int64_t zxid)
{
    PlayedRoot *root = memory_zeroed(1, sizeof *root + path.size);
    root->zxid = zxid;
    root->path_bytes = path.size;
    memcpy(root->path, path.data, path.size);
    HASH_ADD_KEYPTR(hh, roots->first, root->path, root->path_bytes, root);
}

void played_roots_note(PlayedRoots *roots, const Step *step)
{
    bool is_in_doubt = error_code_is_session_fault(step->request.error);
    if (step->request.error != ZOK && !is_in_doubt)
        return;
    for (Cursor ops = {.rest = step_ops(step)}; ops.rest.size && !ops.failed;) {
        ScriptOp op = script_take_op(&ops);
        bool creates = operation_effect(op.opcode) == EFFECT_CREATE;
        /* A TryRemove also succeeds if it must leave the node. */
        if (!script_op_changes_root(&op) ||
            (!creates && (is_in_doubt || op.opcode == OP_TRY_REMOVE)))
            continue;
        forget(roots, op.path);
        if (creates && !(op.flags & SCRIPT_FLAG_EPHEMERAL)) /* which goes with its session */
            remember(roots, op.path, is_in_doubt ? 0 : step->request.zxid);
    }
}

void played_roots_free(PlayedRoots *roots)
{
    PlayedRoot *root = roots->first;
    HASH_CLEAR(hh, roots->first);
    for (PlayedRoot *next; root; root = next) {
        next = root->hh.next;
        free(root);
    }
}
