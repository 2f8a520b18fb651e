#include "client/sasl.h"

#include <pthread.h>
#include <sasl/sasl.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "config/lookup.h"

static const char DIGEST_MD5[] = "DIGEST-MD5", GSSAPI[] = "GSSAPI";

/* ZooKeeper's server expects this name whatever its own is. */
static const char DIGEST_HOST[] = "zk-sasl-md5";

enum { MAX_ROUND_TRIPS = 8 };

/* ---- Settings ---- */

static const char *read_mechanism(ConfigNode *section)
{
    ConfigNode *node = config_required(section, "mechanism");
    const char *name = config_string(node, DIGEST_MD5);
    if (strcasecmp(name, GSSAPI) == 0 || strcasecmp(name, "Kerberos") == 0)
        return GSSAPI;
    if (strcasecmp(name, DIGEST_MD5) != 0 && strcasecmp(name, "DIGEST_MD5") != 0)
        config_reject(node, "expected DIGEST-MD5, or GSSAPI for Kerberos");
    return DIGEST_MD5;
}

SaslSettings sasl_settings_read(ConfigNode *section, SaslSettings fallback)
{
    if (!section)
        return fallback;
    SaslSettings settings = {.mechanism = read_mechanism(section),
                             .service =
                                 config_string(config_child(section, "service"), "zookeeper"),
                             .user = "",
                             .password = ""};
    if (settings.mechanism == DIGEST_MD5) {
        settings.user = config_string(config_required(section, "user"), "");
        settings.password =
            arena_copy(&section->config->arena, config_bytes(config_required(section, "password")));
        return settings;
    }
    ConfigNode *user = config_child(section, "user"), *password = config_child(section, "password");
    if (user || password)
        config_reject(user ? user : password,
                      "Kerberos takes its identity from the ticket cache, or from the keytab in "
                      "KRB5_CLIENT_KTNAME; remove the key");
    return settings;
}

bool sasl_settings_are_equal(const SaslSettings *a, const SaslSettings *b)
{
    return a->mechanism == b->mechanism &&
           (!a->mechanism ||
            (strcmp(a->service, b->service) == 0 && strcmp(a->user, b->user) == 0 &&
             strcmp(a->password, b->password) == 0));
}

/* ---- The exchange ---- */

struct SaslExchange {
    const SaslSettings *settings;
    const char *host;
    sasl_conn_t *connection;
    int round_trips;
    bool has_sent_all;
};

/* The library and its plug-ins share state among their connections. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

SaslExchange *sasl_exchange_create(const SaslSettings *settings, const char *host)
{
    SaslExchange *exchange = memory_zeroed(1, sizeof *exchange);
    *exchange = (SaslExchange){.settings = settings, .host = host};
    return exchange;
}

void sasl_exchange_destroy(SaslExchange *exchange)
{
    if (!exchange)
        return;
    pthread_mutex_lock(&library_lock);
    sasl_dispose(&exchange->connection);
    pthread_mutex_unlock(&library_lock);
    free(exchange);
}

static int open_connection(SaslExchange *exchange)
{
    /* Without a function, the library asks for a value through `prompts`. */
    static const sasl_callback_t PROMPTED[] = {{.id = SASL_CB_USER},
                                               {.id = SASL_CB_AUTHNAME},
                                               {.id = SASL_CB_PASS},
                                               {.id = SASL_CB_GETREALM},
                                               {.id = SASL_CB_LIST_END}};
    static bool is_library_ready;
    int code = is_library_ready ? SASL_OK : sasl_client_init(NULL);
    is_library_ready = code == SASL_OK;
    const SaslSettings *settings = exchange->settings;
    if (code == SASL_OK)
        code = sasl_client_new(settings->service,
                               settings->mechanism == GSSAPI ? exchange->host : DIGEST_HOST, NULL,
                               NULL, PROMPTED, 0, &exchange->connection);
    /* ZooKeeper never wraps the packets that follow. */
    return code == SASL_OK ? sasl_setprop(exchange->connection, SASL_SEC_PROPS,
                                          &(sasl_security_properties_t){.max_ssf = 0})
                           : code;
}

static void answer_prompts(const SaslSettings *settings, sasl_interact_t *prompts)
{
    for (sasl_interact_t *prompt = prompts; prompt->id != SASL_CB_LIST_END; prompt++) {
        const char *answer = prompt->id == SASL_CB_PASS ? settings->password : settings->user;
        if (prompt->id == SASL_CB_GETREALM)
            answer = prompt->defresult ? prompt->defresult : "";
        prompt->result = answer;
        prompt->len = (unsigned)strlen(answer);
    }
}

static int run_step(SaslExchange *exchange, Bytes received, Bytes *token)
{
    const char *out = NULL;
    unsigned out_bytes = 0;
    sasl_interact_t *prompts = NULL;
    int code = exchange->connection ? SASL_OK : open_connection(exchange);
    for (bool is_asking = code == SASL_OK; is_asking;) {
        code = exchange->round_trips == 0
                   ? sasl_client_start(exchange->connection, exchange->settings->mechanism,
                                       &prompts, &out, &out_bytes, NULL)
                   : sasl_client_step(exchange->connection, (const char *)received.data,
                                      (unsigned)received.size, &prompts, &out, &out_bytes);
        is_asking = code == SASL_INTERACT;
        if (is_asking)
            answer_prompts(exchange->settings, prompts);
    }
    *token = out ? (Bytes){(const uint8_t *)out, out_bytes} : bytes_of("");
    return code;
}

static void explain_failure(const SaslExchange *exchange, int code, Error *error)
{
    const SaslSettings *settings = exchange->settings;
    const char *detail = exchange->connection ? sasl_errdetail(exchange->connection)
                                              : sasl_errstring(code, NULL, NULL);
    bool is_kerberos = settings->mechanism == GSSAPI;
    if (code == SASL_NOMECH)
        error_set(error, "Cyrus SASL lacks the mechanism %s; on Debian, install %s",
                  settings->mechanism,
                  is_kerberos ? "libsasl2-modules-gssapi-mit" : "libsasl2-modules");
    else if (is_kerberos && exchange->round_trips == 0)
        error_set(error,
                  "there is no Kerberos ticket for %s/%s; run kinit or set KRB5_CLIENT_KTNAME, and "
                  "name the host as its principal does (%.400s)",
                  settings->service, exchange->host, detail);
    else
        error_set(error, "SASL authentication with %s failed: %.400s", settings->mechanism, detail);
}

ExchangeStatus sasl_exchange_step(SaslExchange *exchange, Bytes received, Bytes *token,
                                  Error *error)
{
    if (exchange->has_sent_all)
        return EXCHANGE_DONE;
    if ((exchange->round_trips == 1 && received.size == 0) ||
        exchange->round_trips == MAX_ROUND_TRIPS) {
        error_set(error, "the server does not take part in SASL with %s; check its JAAS file",
                  exchange->settings->mechanism);
        return EXCHANGE_FAILED;
    }
    pthread_mutex_lock(&library_lock);
    int code = run_step(exchange, received, token);
    if (code != SASL_OK && code != SASL_CONTINUE)
        explain_failure(exchange, code, error);
    pthread_mutex_unlock(&library_lock);
    exchange->round_trips++;
    exchange->has_sent_all = code == SASL_OK;
    if (code == SASL_OK)
        return token->size ? EXCHANGE_SENDS : EXCHANGE_DONE;
    return code == SASL_CONTINUE ? EXCHANGE_SENDS : EXCHANGE_FAILED;
}

void sasl_explain_refusal(const SaslSettings *settings, const char *host, Error *error)
{
    if (settings->mechanism == GSSAPI)
        error_set(error,
                  "the server refused the Kerberos ticket for %s/%s; check that it uses Kerberos, "
                  "with that principal and its current key",
                  settings->service, host);
    else
        error_set(error,
                  "the server refused the SASL user '%s': the password is wrong, the user is "
                  "unknown, or it does not use DIGEST-MD5",
                  settings->user);
}
