/* Transposition in memory. */
#ifndef RUNTIME_TRANSPOSE_H
#define RUNTIME_TRANSPOSE_H

#include <stdint.h>

/* to[i * to_step + j] = from[j * from_step + i] for i < rows and j < columns, on any elements of four bytes.
 */
void transpose_words(void *to, int64_t to_step, const void *from, int64_t from_step, int64_t rows,
                     int64_t columns);

#endif
