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
#define list_push(cx, list, ...)                                                                      \
    do {                                                                                              \
        __typeof__(*(list)->at) pushed_ = __VA_ARGS__;                                                \
        if ((list)->count >= (list)->capacity)                                                        \
            (list)->at = list_grow(cx, (list)->at, (list)->count, &(list)->capacity, sizeof pushed_); \
        (list)->at[(list)->count++] = pushed_;                                                        \
    } while (0)

void *list_grow(Context *cx, const void *items, int count, int *capacity, size_t item_size);

#endif
