/* The input is a byte that gives a query's length, the query, and an answer. */
#include "fuzz.h"
#include "net/dns_message.h"

/* With nothing after it, so that the sanitizer sees any read past the end. */
static uint8_t *exact_copy(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size);
    REQUIRE(copy);
    return memcpy(copy, data, size);
}

static void count_address(void *context, const struct ip *ip, uint32_t seconds)
{
    REQUIRE(ip && seconds <= INT32_MAX);
    ++*(size_t *)context;
}

static size_t addresses_in(const uint8_t *answer, size_t length)
{
    size_t count = 0;
    dns_visit_addresses(answer, length, count_address, &count);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dns_question question;
    if (size == 0 || data[0] == 0 || data[0] >= size - 1)
        return 0;
    size_t asked = data[0], answered = size - 1 - asked;
    uint8_t *query = exact_copy(data + 1, asked), *answer = exact_copy(data + 1 + asked, answered);
    REQUIRE(addresses_in(answer, answered) <= answered / NS_RRFIXEDSZ);
    if (dns_read_query(query, asked, &question)) {
        REQUIRE(question.length <= asked && strlen(question.name) < sizeof question.name);
        if (dns_adopt_answer(answer, answered, query, &question))
            REQUIRE(memcmp(answer, query, NS_INT16SZ) == 0);
        size_t failure = dns_make_failure(query, &question, ns_r_nxdomain);
        REQUIRE(failure <= asked && addresses_in(query, failure) == 0);
    }
    free(query);
    free(answer);
    return 0;
}
