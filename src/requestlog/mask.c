#include "requestlog/mask.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/hash_map.h"
#include "base/path.h"
#include "base/random.h"
#include "base/text.h"
#include "protocol/dialect.h"

enum {
    KEY_BYTES = 32,
    SEQUENCE_DIGITS = 10,
    /* Short names can use up all others of their length. Then they get longer ones. */
    ATTEMPTS_PER_LENGTH = 1000,
};

/* No digits, so that a masked name never looks like a sequential one. */
static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* Every server of a kind has these, and a replay treats them apart. */
static const char *const SERVER_PATHS[] = {API_VERSION_PATH,
                                           FEATURE_FLAGS_PATH,
                                           KEEPER_PATH "/config",
                                           KEEPER_PATH "/availability_zone",
                                           ZOOKEEPER_PATH "/config",
                                           ZOOKEEPER_PATH "/quota",
                                           KEEPER_PATH,
                                           ZOOKEEPER_PATH};

typedef struct {
    UT_hash_handle by_original, by_masked; /* their keys are the two texts */
    bool is_template;                      /* of a name: a sequential create has had it */
} Replacement;

struct Mask {
    uint8_t key[KEY_BYTES];
    EVP_MD *sha256;
    EVP_MD_CTX *digest;
    Replacement *names, *masked_names, *hosts;
    Arena arena;
    Buffer candidate, path, path_created, data;
};

Mask *mask_create(Error *error)
{
    Mask *mask = memory_zeroed(1, sizeof *mask);
    mask->sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    mask->digest = memory_require(EVP_MD_CTX_new());
    if (mask->sha256 && RAND_priv_bytes(mask->key, sizeof mask->key) == 1)
        return mask;
    mask_destroy(mask);
    error_set(error, "OpenSSL gives no random key or no SHA-256, so nothing can be masked");
    return NULL;
}

void mask_destroy(Mask *mask)
{
    if (!mask)
        return;
    OPENSSL_cleanse(mask->key, sizeof mask->key);
    EVP_MD_CTX_free(mask->digest);
    EVP_MD_free(mask->sha256);
    HASH_CLEAR(by_original, mask->names);
    HASH_CLEAR(by_masked, mask->masked_names);
    HASH_CLEAR(by_original, mask->hosts);
    arena_free(&mask->arena);
    buffer_free(&mask->candidate);
    buffer_free(&mask->path);
    buffer_free(&mask->path_created);
    buffer_free(&mask->data);
    free(mask);
}

/* Without the key, its numbers tell nothing of the text. */
static Random random_of(Mask *mask, char purpose, Bytes text)
{
    uint8_t hash[EVP_MAX_MD_SIZE];
    if (!EVP_DigestInit_ex(mask->digest, mask->sha256, NULL) ||
        !EVP_DigestUpdate(mask->digest, mask->key, sizeof mask->key) ||
        !EVP_DigestUpdate(mask->digest, &purpose, 1) ||
        !EVP_DigestUpdate(mask->digest, text.data, text.size) ||
        !EVP_DigestFinal_ex(mask->digest, hash, NULL))
        memory_require(NULL);
    return (Random){load_le64(hash)};
}

static Replacement *find_replacement(Replacement *table, Bytes original)
{
    Replacement *found;
    HASH_FIND(by_original, table, original.data, original.size, found);
    return found;
}

static Bytes masked_text(const Replacement *replacement)
{
    return (Bytes){replacement->by_masked.key, replacement->by_masked.keylen};
}

/* The masked text is the candidate. */
static Replacement *add_replacement(Mask *mask, Replacement **table, Bytes original)
{
    Replacement *added = arena_alloc(&mask->arena, sizeof *added);
    const char *kept = arena_copy(&mask->arena, original);
    HASH_ADD_KEYPTR(by_original, *table, kept, original.size, added);
    added->by_masked.key = arena_copy(&mask->arena, buffer_bytes(&mask->candidate));
    added->by_masked.keylen = (unsigned)mask->candidate.size;
    return added;
}

static Replacement *replace_name(Mask *mask, Bytes name)
{
    Replacement *known = find_replacement(mask->names, name);
    if (known)
        return known;
    Random random = random_of(mask, 'n', name);
    Buffer *candidate = &mask->candidate;
    const Replacement *taken;
    size_t attempt = 0;
    do {
        size_t length = name.size + attempt++ / ATTEMPTS_PER_LENGTH;
        for (candidate->size = 0; candidate->size < length;)
            buffer_put_u8(candidate, (uint8_t)LETTERS[random_below(&random, strlen(LETTERS))]);
        HASH_FIND(by_masked, mask->masked_names, candidate->data, candidate->size, taken);
    } while (taken || bytes_equal(buffer_bytes(candidate), name) ||
             root_name_is_system(buffer_bytes(candidate)));
    Replacement *added = add_replacement(mask, &mask->names, name);
    Bytes masked = masked_text(added);
    HASH_ADD_KEYPTR(by_masked, mask->masked_names, masked.data, masked.size, added);
    return added;
}

/*
 * Any other ten digits may be a phone's or an account's. A name that has been replaced whole stays
 * so, even if a sequential create shows up later.
 */
static bool ends_in_sequence_number(const Mask *mask, Bytes name)
{
    if (name.size < SEQUENCE_DIGITS)
        return false;
    Bytes stem = {name.data, name.size - SEQUENCE_DIGITS}, number = bytes_after(name, stem.size);
    if (!text_consists_of(number, "0123456789"))
        return false;
    if (number.data[0] == '0' && !(stem.size && isdigit(stem.data[stem.size - 1])))
        return true;
    const Replacement *template = find_replacement(mask->names, stem);
    return template && template->is_template && !find_replacement(mask->names, name);
}

static size_t count_server_bytes(Bytes path)
{
    for (size_t i = 0; i < COUNT_OF(SERVER_PATHS); i++) {
        Bytes known = bytes_of(SERVER_PATHS[i]);
        if (bytes_start_with(path, known) &&
            (path.size == known.size || path.data[known.size] == '/'))
            return known.size;
    }
    return 0;
}

/* The server appends its number to a template, so all of that one's last name is replaced. */
static Bytes mask_path(Mask *mask, Bytes path, bool is_template, Buffer *out)
{
    size_t kept_bytes = count_server_bytes(path);
    out->size = 0;
    buffer_append(out, (Bytes){path.data, kept_bytes});
    for (Bytes rest = bytes_after(path, kept_bytes); rest.size;) {
        size_t size_before = rest.size;
        Bytes name = text_split(&rest, '/');
        bool is_last = name.size == size_before;
        size_t stem_bytes = name.size;
        if (!(is_last && is_template) && ends_in_sequence_number(mask, name))
            stem_bytes -= SEQUENCE_DIGITS;
        if (stem_bytes) {
            Replacement *stem = replace_name(mask, (Bytes){name.data, stem_bytes});
            stem->is_template |= is_last && is_template;
            buffer_append(out, masked_text(stem));
        }
        buffer_append(out, bytes_after(name, stem_bytes));
        if (!is_last)
            buffer_put_u8(out, '/');
    }
    return buffer_bytes(out);
}

static Bytes mask_host(Mask *mask, Bytes host)
{
    if (host.size == 0)
        return host;
    const Replacement *known = find_replacement(mask->hosts, host);
    if (known)
        return masked_text(known);
    mask->candidate.size = 0;
    buffer_printf(&mask->candidate, "host-%u", HASH_CNT(by_original, mask->hosts) + 1);
    return masked_text(add_replacement(mask, &mask->hosts, host));
}

static Bytes mask_value(Mask *mask, Bytes value)
{
    if (value.size == 0)
        return value;
    Random random = random_of(mask, 'v', value);
    mask->data.size = 0;
    random_text(&random, buffer_extend(&mask->data, value.size), value.size);
    return buffer_bytes(&mask->data);
}

void mask_row(Mask *mask, LogRow *row)
{
    row->hostname = mask_host(mask, row->hostname);
    row->path = mask_path(mask, row->path, row->is_sequential, &mask->path);
    row->path_created = mask_path(mask, row->path_created, false, &mask->path_created);
    row->data = mask_value(mask, row->data);
}
