/* Internal to client/: the keys of `connections` that hold for all endpoints of a run. */
#pragma once

#include "client/endpoint.h"

/* Reads `allow_down` and `reconnect` from one section. Faults go to the config, here and below. */
void endpoint_policy_read(ConfigNode *section, EndpointList *list);

/* Takes the chroot that `node` gives, which may be NULL. All that are given must be the same. */
void endpoint_policy_take_chroot(ConfigNode *node, Bytes path, EndpointList *list);

/* Cuts the chroot off a host as written, such as "a:2181/app". Empty if it has none. */
Bytes endpoint_policy_split_chroot(Bytes *host);

/* Refuses an unread key at or below `node` that looks like a chroot. */
void endpoint_policy_refuse_stray_chroot(const ConfigNode *node);
