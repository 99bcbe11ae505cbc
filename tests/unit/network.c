/* Address ranges and host matching, as text in and verdicts out. Nothing here is ever dialled. */
#include "policy/hosts.h"
#include "tests/unit/check.h"

static Address address_of(Str text)
{
    Address address;
    CHECK(address_parse(text, &address), "%.*s", STR_ARG(text));
    return address;
}

static void expect_public(Str list, bool expected)
{
    while (list.len) {
        Str text = str_cut(&list, ' ');
        CHECK(address_is_public(address_of(text)) == expected, "%.*s", STR_ARG(text));
    }
}

static bool may_resolve(const char *name, const char *address, const char *network_text)
{
    HostName host;
    Network network;
    Error err;
    AUTO_BUF Buf networks = {0};
    CHECK(host_name_parse(str_from(name), &host) && network_parse(str_from(network_text), &network, &err),
          "%s", name);
    buf_add_bytes(&networks, &network, sizeof network);
    return host_may_resolve_to(&host, address_of(str_from(address)), &networks);
}

void test_addresses(void)
{
    expect_public(
        STR("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
            "169.253.255.255 "
            "172.15.255.255 172.32.0.0 192.167.255.255 198.20.0.0 223.255.255.255 2600:: 2001:200:: "
            "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::"),
        true);
    expect_public(STR("0.0.0.0 0.1.2.3 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 "
                      "127.255.0.1 169.254.0.1 "
                      "169.254.169.254 168.63.129.16 172.16.0.0 172.31.255.255 192.0.0.1 192.0.2.1 "
                      "192.168.0.1 198.18.0.0 198.19.255.255 "
                      "198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fc00:: "
                      "fd00:ec2::254 fe80::1 fec0::1 ff02::1 "
                      "100::1 2001::1 2001:db8::1 3fff::1 64:ff9b:1::1 ::ffff:127.0.0.1 ::ffff:a00:1 "
                      "::10.0.0.1 ::ffff:0:10.0.0.1 "
                      "64:ff9b::10.0.0.1 2002:7f00:1:: 2002:a9fe:a9fe::"),
                  false);

    CHECK(may_resolve("a.test", "10.1.255.255", "10.1.0.0/16"), "inside the network");
    CHECK(!may_resolve("a.test", "10.2.0.0", "10.1.0.0/16"), "just past it");
    CHECK(may_resolve("a.test", "10.0.0.127", "10.0.0.0/25") &&
              !may_resolve("a.test", "10.0.0.128", "10.0.0.0/25"),
          "part of a byte");
    CHECK(!may_resolve("a.test", "fd00::1", "0.0.0.0/0"), "an IPv4 network holds no IPv6 address");
    CHECK(may_resolve("localhost", "::1", "10.0.0.0/8") &&
              !may_resolve("localhost", "10.0.0.1", "10.0.0.0/8"),
          "localhost");
    CHECK(may_resolve("10.0.0.1", "10.0.0.1", "fd00::/8") &&
              !may_resolve("10.0.0.1", "10.0.0.2", "10.0.0.0/8"),
          "a literal");
}

void test_hosts(void)
{
    static const struct {
        const char *entry, *host;
        int port;
        bool allowed;
    } cases[] = {
        {"a.test", "a.test", 80, true},
        {"a.test", "A.Test.", 443, true},
        {"a.test", "a.test", 8080, false},
        {"a.test", "xa.test", 80, false},
        {"a.test", "b.a.test", 80, false},
        {"a.test:8080", "a.test", 8080, true},
        {"a.test:8080", "a.test", 80, false},
        {"a.test:*", "a.test", 1, true},
        {"*.a.test", "b.c.a.test", 80, true},
        {"*.a.test", "a.test", 80, false},
        {"*.a.test", "ba.test", 80, false},
        {"[::1]:81", "[0:0::1]", 81, true},
        {"::1", "[::1]", 80, true},
        {"127.0.0.1", "[::ffff:7f00:1]", 80, true},
        {"127.0.0.1", "localhost", 80, false},
    };
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        HostList list = {0};
        HostName host;
        CHECK(hosts_add(&list, str_from(cases[i].entry), PORT_WEB, &err) &&
                  host_name_parse(str_from(cases[i].host), &host),
              "%s", cases[i].entry);
        CHECK(hosts_allow(&list, &host, cases[i].port) == cases[i].allowed, "%s against %s", cases[i].host,
              cases[i].entry);
        buf_free(&list.rules);
    }
    for (Str bad = STR("* *. *.0.0.1 a.*.test a..test .test a.test: a.test:0 a.test:65536 a.test:-1 a.test/x "
                       "0x7f.1 2130706433 "
                       "127.1 fe80::1%lo [a.test] \xC3\xA9.test");
         bad.len;) {
        Str entry = str_cut(&bad, ' ');
        CHECK(!hosts_add(&(HostList){0}, entry, PORT_WEB, &err), "%.*s", STR_ARG(entry));
    }
}
