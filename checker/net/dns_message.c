#include "net/dns_message.h"

#include <ctype.h>
#include <resolv.h>

enum {
    FLAGS_AT = 2,
    COUNTS_AT = 4,
    IS_ANSWER = 0x80,
    OPCODE_BITS = 0x78,
    WANTS_RECURSION = 0x01,
    HAS_RECURSION = 0x80,
};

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
    return ns_get16(fixed + NS_INT16SZ) == ns_c_in;
}

size_t dns_make_failure(uint8_t *query, const struct dns_question *question, int code)
{
    query[FLAGS_AT] = IS_ANSWER | (query[FLAGS_AT] & WANTS_RECURSION);
    query[FLAGS_AT + 1] = (uint8_t)(HAS_RECURSION | code);
    memset(query + COUNTS_AT + NS_INT16SZ, 0, NS_HFIXEDSZ - COUNTS_AT - NS_INT16SZ);
    return question->length;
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

void dns_visit_addresses(const uint8_t *answer, size_t length, const char *name,
                         host_visitor *visit, void *context)
{
    ns_msg message;
    ns_rr record;
    if (length > NS_MAXMSG || ns_initparse(answer, (int)length, &message) < 0)
        return;
    for (int i = 0; i < ns_msg_count(message, ns_s_an); i++) {
        if (ns_parserr(&message, ns_s_an, i, &record) < 0)
            return;
        bool v4 = ns_rr_type(record) == ns_t_a && ns_rr_rdlen(record) == NS_INADDRSZ;
        bool v6 = ns_rr_type(record) == ns_t_aaaa && ns_rr_rdlen(record) == NS_IN6ADDRSZ;
        if (!v4 && !v6)
            continue;
        struct ip ip = ip_from_bytes(v4 ? AF_INET : AF_INET6, ns_rr_rdata(record));
        visit(context, name, &ip);
    }
}
