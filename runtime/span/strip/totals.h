/* What the totals of all types share. A total holds nothing until its first strip, so beginning one is free.
 */
#ifndef RUNTIME_SPAN_STRIP_TOTALS_H
#define RUNTIME_SPAN_STRIP_TOTALS_H

#include "runtime/scalar.h"
#include "runtime/span/strip/layout.h"

#define STRIP_TOTAL_ENDS(begin, write, Element, member, identity)                                   \
    void begin(StripTotal *total)                                                                   \
    {                                                                                               \
        total->started = 0;                                                                         \
    }                                                                                               \
    void write(const StripExtent *extent, const StripTotal *total, void *address, int64_t row_step) \
    {                                                                                               \
        for (int64_t i = 0; i < extent->rows; i++)                                                  \
            ((Element *)address)[i * row_step] =                                                    \
                total->started ? (Element)total->rows[i].member : (identity);                       \
    }

#endif
