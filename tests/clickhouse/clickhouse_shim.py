"""Usage: clickhouse_shim.py LIBCHDB CONFIG_FILE local ARGUMENT...

Stands for the `clickhouse` program. chdb is `clickhouse local` as a library, and its command-line
entry takes the same arguments and reads our standard input. Two things differ. The result comes as
one buffer at the end, which goes to standard output here. And there is no exit code, so an
exception on standard error is turned into one.
"""

import ctypes
import os
import sys
import tempfile


def main(library, config, mode, *arguments):
    assert mode == "local"
    chdb = ctypes.CDLL(library)
    for name, result_type in (("buffer", ctypes.c_void_p), ("length", ctypes.c_size_t),
                              ("error", ctypes.c_char_p)):
        function = getattr(chdb, f"chdb_result_{name}")
        function.argtypes, function.restype = [ctypes.c_void_p], result_type
    chdb.chdb_query_cmdline.restype = ctypes.c_void_p
    chdb.chdb_set_signal_handlers_enabled(0)

    words = [os.fsencode(word) for word in ("clickhouse", f"--config-file={config}", *arguments)]
    with tempfile.TemporaryFile() as captured, open(os.dup(2), "wb") as stderr:
        os.dup2(captured.fileno(), 2)
        result = chdb.chdb_query_cmdline(len(words), (ctypes.c_char_p * (len(words) + 1))(*words))
        os.dup2(stderr.fileno(), 2)
        captured.seek(0)
        said = captured.read() + (chdb.chdb_result_error(result) or b"")
        stderr.write(said)
    sys.stdout.buffer.write(
        ctypes.string_at(chdb.chdb_result_buffer(result), chdb.chdb_result_length(result)))
    return int(b"DB::Exception" in said)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
