/* The two ways of choosing groups. Each takes a network that has no links yet. */
#ifndef FUSE_STRATEGY_H
#define FUSE_STRATEGY_H

#include "fuse/network.h"

/* Relay's rules, which give TVM's groups. */
void network_group_as_relay(Network *net);
/* Whatever saves memory traffic or calls. */
void network_group_fully(Network *net);
/* The last step of that. */
void network_chain_convolutions(Network *net);

#endif
