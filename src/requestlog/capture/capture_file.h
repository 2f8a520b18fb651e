/* A pcap or pcapng file as records, each a packet ordered by its time. libpcap reads it. */
#pragma once

#include "requestlog/reader.h"

extern const LogFormat CAPTURE_FORMAT;
