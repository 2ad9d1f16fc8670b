/* The memory plan, for people and for tools. Dynamic sizes are shown at a sample value. */
#ifndef CODEGEN_ENTRY_PLAN_REPORT_H
#define CODEGEN_ENTRY_PLAN_REPORT_H

#include "ir/support/context.h"

typedef struct Plan Plan;

const char *plan_text(Context *cx, const Plan *plan);
const char *plan_json(Context *cx, const Plan *plan);

#endif
