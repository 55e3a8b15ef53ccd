/* key_test.h: tests of a value against the keys of a join, which may be millions and so come as one literal.
 *
 *     in_bits(x, bytes)     exact, for a long. Little-endian words: a base that is a multiple of 64, and
 *                           then a bit for each long from there on
 *     may_be_in(x, bytes)   true for each key, and for few other values: a Bloom filter of words, in one
 *                           of which each key sets four bits */
#pragma once

#include "common/encoding/integer/predicate.h"
#include "common/expr/expr.h"

/* `keys` is flat, and of the subject's type. Its nulls are left out. NULL if the others lie too far apart;
 * otherwise *distinct_count tells how many they are. */
const Expr *expr_in_bits(Builder *builder, const Expr *subject, const Vector *keys, size_t count,
                         size_t *distinct_count);

/* Of a call of in_bits. Unlike in other predicates, the set has no bits beyond its keys. */
Predicate in_bits_predicate(const Expr *call);

/* `keys` is flat, and of the subject's type. */
const Expr *expr_may_be_in(Builder *builder, const Expr *subject, const Vector *keys, size_t count);
