/* What --fuse=full makes of each operator. */
#ifndef FUSE_ROLE_H
#define FUSE_ROLE_H

#include "fuse/network.h"

/* Refines each unit's role, and lets views and sources float where every reader can take a copy. */
void network_assign_roles(Network *net);

#endif
