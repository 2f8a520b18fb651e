"""CityHash128 version 1.0.2, the checksum of compressed frames."""

import struct

MASK = 2**64 - 1
K0 = 0xC3A5C85C97CB3127
K1 = 0xB492B66FBE98F273
K2 = 0x9AE16A3B2F90404F
K3 = 0xC949D7C7509E6557
M = 0x9DDFEA08EB382D69

# Sums, products and exclusive ors may run over 64 bits: only shifts need the excess cut off first.


def mix(x):
    x &= MASK
    return x ^ (x >> 47)


def rot(x, bits):
    x &= MASK
    return (x >> bits | x << (64 - bits)) & MASK


def pair(u, v):
    return M * mix(M * (v ^ mix(M * (u ^ v)))) & MASK


def word(text, offset, size=8):
    return int.from_bytes(text[offset:offset + size], "little")


def digest_of_tiny(text):
    n = len(text)
    if n == 0:
        return K2
    if n <= 3:
        return K2 * mix(K2 * (text[0] + 256 * text[n // 2]) ^ K3 * (n + 4 * text[-1]))
    if n <= 8:
        return pair(n + 8 * word(text, 0, 4), word(text, n - 4, 4))
    last = word(text, n - 8)
    return pair(word(text, 0), rot(last + n, n)) ^ last


def hash_short(text, a, b):
    n = len(text)
    if n <= 16:
        a = K1 * mix(K1 * a)
        c = K1 * b + digest_of_tiny(text)
        d = mix(a + (word(text, 0) if n >= 8 else c))
    else:
        c = pair(word(text, n - 8) + K1, a)
        d = pair(b + n, c + word(text, n - 16))
        a += d
        for i in range(0, n - 16, 16):
            a = K1 * (a ^ K1 * mix(K1 * word(text, i))) & MASK
            b ^= a
            c = K1 * (c ^ K1 * mix(K1 * word(text, i + 8))) & MASK
            d ^= c
    e, f = pair(a, c), pair(d, b)
    return e ^ f, pair(f, e)


def absorb(words, p, q):
    e = p + words[0]
    f = e + words[1] + words[2]
    return (f + words[3]) & MASK, (rot(q + e + words[3], 21) + rot(f, 44) + e) & MASK


def hash_long(text, x, y):
    n = len(text)
    z = n * K1
    v0 = K1 * rot(y ^ K1, 49) + word(text, 0)
    v1 = K1 * rot(v0, 42) + word(text, 8)
    w0 = K1 * rot(y + z, 35) + x
    w1 = K1 * rot(x + word(text, 88), 53)
    for block in struct.iter_unpack("<8Q", text[:n - n % 128]):
        p = K1 * rot(x + y + v0 + block[2], 37) ^ w1
        y = K1 * rot(y + v1 + block[6], 42) ^ v0
        q = rot(z ^ w0, 33)
        v0, v1 = absorb(block[:4], K1 * v1, p + w0)
        w0, w1 = absorb(block[4:], q + w1, y)
        x, z = q, p
    y += K0 * rot(w0, 37) + z
    x += K0 * rot(v0 + z, 49)
    for done in range(0, n % 128, 32):
        block = struct.unpack_from("<4Q", text, n - done - 32)
        y = K0 * rot(y - x, 42) + v1
        w0 += block[2]
        x = K0 * rot(x, 49) + w0
        w0 += v0
        v0, v1 = absorb(block, v0, v1)
    e, f = pair(x, v0), pair(y, w0)
    return pair(e + v1, w1) + f, pair(e + w1, f + v1)


def cityhash128(message):
    """The 16 bytes as they travel: the low word, then the high one, each little-endian."""
    n = len(message)
    if n >= 16:
        text, a, b = message[16:], word(message, 0) ^ K3, word(message, 8)
    elif n >= 8:
        text, a, b = b"", word(message, 0) ^ n * K0, word(message, n - 8) ^ K1
    else:
        text, a, b = message, K0, K1
    low, high = (hash_long if len(text) >= 128 else hash_short)(text, a, b)
    return struct.pack("<QQ", low & MASK, high & MASK)
