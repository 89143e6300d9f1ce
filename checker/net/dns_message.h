/* The little of DNS that the supervisor reads and writes, by way of libresolv. No I/O. */
#pragma once

#include <arpa/nameser.h>

#include "policy/hosts.h"

struct dns_question {
    char name[NS_MAXDNAME];
    int type;
    size_t length; /* of the message up to the question's end */
};

/* False unless the message is a standard query with one question, of class IN. */
bool dns_read_query(const uint8_t *message, size_t length, struct dns_question *question);

/* Turns the query, in place, into an answer with no records. Returns its length. */
size_t dns_make_failure(uint8_t *query, const struct dns_question *question, int code);

/* Gives an answer the query's id and spelling. False if it answers something else. */
bool dns_adopt_answer(uint8_t *answer, size_t length, const uint8_t *query,
                      const struct dns_question *question);

/* Visits each A and AAAA record of the answer section, under the given name. */
void dns_visit_addresses(const uint8_t *answer, size_t length, const char *name,
                         host_visitor *visit, void *context);
