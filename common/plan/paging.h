/* paging.h: chooses the order of a LIMIT that asked for none, so that an early page takes little work.
 *
 * Any order will do that is the same for every page. The cheapest starts with the rows that stream through
 * the joins and UNNESTs, a table's by time and position: then the sort's cutoff reaches each of those
 * operators and the scan. Which side streams follows from the data and not from the limit.
 *
 * The rows that an outer join adds for the side it holds come last, since finding them takes all of the
 * other. A first pass tells whether the page ends before them, and then the join need not look for them. */
#pragma once

#include "common/plan/top.h"

/* Takes an optimised plan whose joins are settled, and returns one. Without `first_pass.run`, which then is
 * NULL, the order is the same. */
const Plan *plan_order_pages(Builder *builder, const Plan *plan, FirstPass first_pass);
