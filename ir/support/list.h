/* Growable arrays in the arena. A zeroed list is empty. */
#ifndef IR_SUPPORT_LIST_H
#define IR_SUPPORT_LIST_H

#include "ir/support/context.h"

#define LIST(Item)    \
    struct {          \
        Item *at;     \
        int count;    \
        int capacity; \
    }

/* The item is evaluated before the list grows, so it may itself push to the list. */
#define list_push(cx, list, ...)                                                                  \
    do {                                                                                          \
        __typeof__(list) list_ = (list);                                                          \
        __typeof__(*list_->at) pushed_ = __VA_ARGS__;                                             \
        if (list_->count >= list_->capacity)                                                      \
            list_->at = list_grow(cx, list_->at, list_->count, &list_->capacity, sizeof pushed_); \
        list_->at[list_->count++] = pushed_;                                                      \
    } while (0)

void *list_grow(Context *cx, const void *items, int count, int *capacity, size_t item_size);

#endif
