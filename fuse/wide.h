/* Breaking up what would pass the argument limit on its own. */
#ifndef FUSE_WIDE_H
#define FUSE_WIDE_H

#include "fuse/fuse.h"

/* Turns a wide concatenate or stack into a tree, a wide split into slices, and a wide fused function back
 * into its operators. --fuse=full gets slices for every split, so that each piece can go its own way. */
void block_split_wide(Context *cx, Block *block, FuseOptions options);

#endif
