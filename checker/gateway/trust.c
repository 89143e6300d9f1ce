#include "gateway/trust.h"

#include <endian.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

#include "base/sys.h"
#include "gateway/link/protocol.h"
#include "load/locations.h"
#include "util/output.h"

enum { LARGEST_STORE = 16 * 1024 * 1024 };

static const char *const system_stores[] = {"/etc/ssl/certs/ca-certificates.crt",
                                            "/etc/pki/tls/certs/ca-bundle.crt",
                                            "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

static int add_file(struct bytes *bytes, const char *path)
{
    char *text = sys_map(LARGEST_STORE);
    long length = text ? sys_read_file(path, text, LARGEST_STORE) : -ENOMEM;
    if (length >= 0)
        bytes_format(bytes, "%s\n", text);
    sys_unmap(text, LARGEST_STORE);
    return length < 0 ? (int)length : 0;
}

bool trust_read_roots(struct bytes *roots)
{
    const char *named = variable("SSL_CERT_FILE");
    int error = add_file(roots, named ? named : X509_get_default_cert_file());
    for (size_t i = 0; error && !named && i < COUNT(system_stores); i++)
        error = add_file(roots, system_stores[i]);
    if (error && named)
        say("cannot read SSL_CERT_FILE, %s: %s", named, strerror(-error));
    else if (error)
        say("cannot find the system's certificates; name a file of them in SSL_CERT_FILE");
    return !error;
}

struct bundles {
    BIO *pem;
    struct bytes entries; /* of a Java key store */
    uint32_t count;
};

static void add_number(struct bytes *bytes, uint64_t number, size_t size)
{
    number = htobe64(number);
    bytes_add(bytes, (char *)&number + sizeof number - size, size);
}

static void add_string(struct bytes *bytes, const char *string)
{
    add_number(bytes, strlen(string), 2);
    bytes_add_text(bytes, string);
}

static void add_certificate(struct bundles *bundles, const unsigned char *der, long length)
{
    enum { TRUSTED_CERTIFICATE = 2 };
    char alias[16];
    snprintf(alias, sizeof alias, "%u", bundles->count++);
    PEM_write_bio(bundles->pem, PEM_STRING_X509, "", der, length);
    add_number(&bundles->entries, TRUSTED_CERTIFICATE, 4);
    add_string(&bundles->entries, alias);
    add_number(&bundles->entries, 0, 8); /* its date */
    add_string(&bundles->entries, "X.509");
    add_number(&bundles->entries, (uint64_t)length, 4);
    bytes_add(&bundles->entries, der, (size_t)length);
}

/* Only the certificates: such a file may hold a private key too. */
static void add_certificates(struct bundles *bundles, const struct bytes *text)
{
    BIO *source = text->length ? BIO_new_mem_buf(text->data, (int)text->length) : NULL;
    char *label, *header;
    unsigned char *der;
    for (long length; source && PEM_read_bio(source, &label, &header, &der, &length);) {
        if (strcmp(label, PEM_STRING_X509) == 0)
            add_certificate(bundles, der, length);
        OPENSSL_free(label);
        OPENSSL_free(header);
        OPENSSL_free(der);
    }
    BIO_free(source);
    ERR_clear_error();
}

static bool write_file(const char *directory, const char *name, const char *data, size_t length)
{
    SCOPED_BYTES(path);
    bytes_format(&path, "%s/%s", directory, name);
    SCOPED int fd = sys_open(AT_FDCWD, path.data, O_WRONLY | O_CREAT | O_EXCL, 0444);
    int error = fd < 0 ? fd : sys_write_all(fd, data, length);
    if (error)
        say("cannot write %s: %s", path.data, strerror(-error));
    return !error;
}

/* Java reads the checksum only when it is given a password, and JAVA_TOOL_OPTIONS gives none. */
static bool write_key_store(const char *directory, const struct bundles *bundles)
{
    static const char magic_and_version[] = "\xfe\xed\xfe\xed\0\0\0\2", checksum[20] = {0};
    SCOPED_BYTES(store);
    bytes_add(&store, magic_and_version, sizeof magic_and_version - 1);
    add_number(&store, bundles->count, 4);
    bytes_add(&store, bundles->entries.data, bundles->entries.length);
    bytes_add(&store, checksum, sizeof checksum);
    return write_file(directory, JAVA_BUNDLE, store.data, store.length);
}

bool trust_write_files(const char *directory, const struct bytes *roots, X509 *own)
{
    static const char *const variables[] = {TRUST_VARIABLES};
    struct bundles bundles = {.pem = BIO_new(BIO_s_mem())};
    SCOPED_BYTES(more);
    unsigned char *der = NULL;
    int length = i2d_X509(own, &der);
    add_certificate(&bundles, der, length > 0 ? length : 0);
    OPENSSL_free(der);
    add_certificates(&bundles, roots);
    for (size_t i = 0; i < COUNT(variables); i++) {
        SCOPED_BYTES(text);
        if (variable(variables[i]) && !add_file(&text, variable(variables[i])) &&
            strcmp(text.data, roots->data) != 0)
            bytes_add_text(&more, text.data);
    }
    add_certificates(&bundles, &more);
    char *pem = NULL;
    long size = BIO_get_mem_data(bundles.pem, &pem);
    mkdir(directory, 0755);
    bool written = write_file(directory, PEM_BUNDLE, pem, (size_t)size) &&
                   write_key_store(directory, &bundles);
    BIO_free(bundles.pem);
    bytes_free(&bundles.entries);
    return written;
}
