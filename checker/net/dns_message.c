#include "net/dns_message.h"

#include <ctype.h>
#include <resolv.h>

enum {
    FLAGS_AT = 2,
    COUNTS_AT = 4,
    ANSWER_COUNT_AT = 6,
    ADDITIONAL_COUNT_AT = 10,
    IS_ANSWER = 0x80,
    OPCODE_BITS = 0x78,
    IS_TRUNCATED = 0x02,
    WANTS_RECURSION = 0x01,
    HAS_RECURSION = 0x80,
};

/* Where the parts of a record are, after its name. An OPT record reuses them. */
enum { CLASS_AT = 2, TTL_AT = 4, OPTION_FLAGS_AT = 6, DATA_LENGTH_AT = 8 };
enum { USUAL_ROOM = 1232, LARGE_ROOM = 4096 };

static void read_option(const uint8_t *message, size_t length, struct dns_question *question)
{
    const uint8_t *option = message + question->length + 1; /* past the empty name */
    question->extended = length >= question->length + DNS_OPTION_BYTES &&
                         ns_get16(message + ADDITIONAL_COUNT_AT) > 0 && option[-1] == 0 &&
                         ns_get16(option) == ns_t_opt;
    question->wants_signatures =
        question->extended && ns_get16(option + OPTION_FLAGS_AT) & NS_OPT_DNSSEC_OK;
    size_t room = question->extended ? ns_get16(option + CLASS_AT) : 0;
    question->room = room > NS_PACKETSZ ? room : NS_PACKETSZ;
}

size_t dns_add_option(uint8_t *message, size_t length, const struct dns_question *question)
{
    if (!question->extended)
        return length;
    uint8_t *option = (uint8_t *)memset(message + length, 0, DNS_OPTION_BYTES) + 1;
    ns_put16(ns_t_opt, option);
    ns_put16(question->room > USUAL_ROOM ? LARGE_ROOM : USUAL_ROOM, option + CLASS_AT);
    ns_put16(question->wants_signatures ? NS_OPT_DNSSEC_OK : 0, option + OPTION_FLAGS_AT);
    ns_put16(1, message + ADDITIONAL_COUNT_AT);
    return length + DNS_OPTION_BYTES;
}

bool dns_read_query(const uint8_t *message, size_t length, struct dns_question *question)
{
    if (length <= NS_HFIXEDSZ || message[FLAGS_AT] & (IS_ANSWER | OPCODE_BITS) ||
        ns_get16(message + COUNTS_AT) != 1)
        return false;
    int name_length = dn_expand(message, message + length, message + NS_HFIXEDSZ, question->name,
                                sizeof question->name);
    if (name_length <= 0 || NS_HFIXEDSZ + (size_t)name_length + NS_QFIXEDSZ > length)
        return false;
    const uint8_t *fixed = message + NS_HFIXEDSZ + name_length;
    question->length = NS_HFIXEDSZ + (size_t)name_length + NS_QFIXEDSZ;
    question->type = (int)ns_get16(fixed);
    read_option(message, length, question);
    return ns_get16(fixed + NS_INT16SZ) == ns_c_in;
}

size_t dns_make_failure(uint8_t *query, const struct dns_question *question, int code)
{
    query[FLAGS_AT] = IS_ANSWER | (query[FLAGS_AT] & WANTS_RECURSION);
    query[FLAGS_AT + 1] = (uint8_t)(HAS_RECURSION | code);
    memset(query + COUNTS_AT + NS_INT16SZ, 0, NS_HFIXEDSZ - COUNTS_AT - NS_INT16SZ);
    return dns_add_option(query, question->length, question);
}

size_t dns_make_truncated(uint8_t *query, const struct dns_question *question)
{
    size_t length = dns_make_failure(query, question, ns_r_noerror);
    query[FLAGS_AT] |= IS_TRUNCATED;
    return length;
}

bool dns_adopt_answer(uint8_t *answer, size_t length, const uint8_t *query,
                      const struct dns_question *question)
{
    if (length < question->length)
        return false;
    for (size_t i = NS_HFIXEDSZ; i < question->length; i++)
        if (tolower(answer[i]) != tolower(query[i]))
            return false;
    memcpy(answer, query, NS_INT16SZ);
    memcpy(answer + NS_HFIXEDSZ, query + NS_HFIXEDSZ, question->length - NS_HFIXEDSZ);
    return true;
}

/* Where the fixed part after a name starts, or 0 if that is not within the message. */
static size_t past_name(const uint8_t *message, size_t length, size_t at, size_t fixed)
{
    int name_length = at < length ? dn_skipname(message + at, message + length) : -1;
    return name_length > 0 && at + (size_t)name_length + fixed <= length ? at + (size_t)name_length
                                                                         : 0;
}

/* Not ns_initparse, which refuses a truncated message whose first records a client may use. */
void dns_visit_addresses(const uint8_t *answer, size_t length, address_visitor *visit,
                         void *context)
{
    size_t at = past_name(answer, length, NS_HFIXEDSZ, NS_QFIXEDSZ);
    if (!at || ns_get16(answer + COUNTS_AT) != 1)
        return;
    at += NS_QFIXEDSZ;
    uint32_t seconds = INT32_MAX;
    for (unsigned left = ns_get16(answer + ANSWER_COUNT_AT);
         left > 0 && (at = past_name(answer, length, at, NS_RRFIXEDSZ)); left--) {
        const uint8_t *record = answer + at;
        unsigned type = ns_get16(record), size = ns_get16(record + DATA_LENGTH_AT);
        uint32_t lives = (uint32_t)ns_get32(record + TTL_AT);
        seconds = lives < seconds ? lives : seconds;
        if ((at += NS_RRFIXEDSZ + size) > length)
            return;
        bool v4 = type == ns_t_a && size == NS_INADDRSZ;
        if (!v4 && !(type == ns_t_aaaa && size == NS_IN6ADDRSZ))
            continue;
        struct ip ip = ip_from_bytes(v4 ? AF_INET : AF_INET6, record + NS_RRFIXEDSZ);
        visit(context, &ip, seconds);
    }
}
