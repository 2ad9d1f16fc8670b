/* Memory straight from the system. */
#ifndef IR_SUPPORT_PAGES_H
#define IR_SUPPORT_PAGES_H

#include <stddef.h>

enum { HUGE_PAGE = 1 << 21 };

typedef struct Pages {
    char *at;
    size_t size;
} Pages;

/* Zeroed and writable, on huge pages where the size makes that pay. at is NULL when out of memory. */
Pages pages_map(size_t size);
void pages_unmap(Pages pages);

#endif
