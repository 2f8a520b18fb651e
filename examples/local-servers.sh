#!/bin/bash
# ZooKeeper servers on loopback, for trying keeper-bench. They need Debian's zookeeper package.
#   local-servers.sh start        start those that are not running
#   local-servers.sh kill-leader  kill the cluster's leader, as a crash would
#   local-servers.sh stop         stop them all and delete their data
# Server 0 stands alone on port 21810. Servers 1 to 3 are a cluster on ports 21811 to 21813.
set -euo pipefail

folder=$PWD/local-servers
class_path=/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar

fail() {
    echo "local-servers.sh: $1" >&2
    exit 1
}

# The command line is checked because another process may have the saved id by now.
is_running() {
    [ -f "$folder/$1/pid" ] && grep -qsF "$folder/$1/zoo.cfg" "/proc/$(<"$folder/$1/pid")/cmdline"
}

is_listening() {
    (: <>"/dev/tcp/127.0.0.1/2181$1") 2>/dev/null
}

# Prints standalone, leader or follower, or nothing while the server does not serve.
role_of() {
    { echo srvr >&3 && timeout 2 sed -n 's/^Mode: //p' <&3; } 2>/dev/null \
        3<>"/dev/tcp/127.0.0.1/2181$1" || true
}

launch() {
    local data=$folder/$1
    if is_listening "$1"; then
        fail "port 2181$1 is in use"
    fi
    mkdir -p "$data"
    printf '%s\n' "dataDir=$data" "clientPort=2181$1" clientPortAddress=127.0.0.1 tickTime=2000 \
        admin.enableServer=false 4lw.commands.whitelist=srvr,mntr >"$data/zoo.cfg"
    if [ "$1" != 0 ]; then
        echo "$1" >"$data/myid"
        printf '%s\n' initLimit=10 syncLimit=5 server.1=127.0.0.1:21821:21831 \
            server.2=127.0.0.1:21822:21832 server.3=127.0.0.1:21823:21833 >>"$data/zoo.cfg"
    fi
    nohup java -Xmx256m -Dzookeeper.jmx.log4j.disable=true -cp "$class_path" \
        org.apache.zookeeper.server.quorum.QuorumPeerMain "$data/zoo.cfg" >>"$data/log" 2>&1 &
    echo $! >"$data/pid"
}

kill_server() {
    kill -KILL "$(<"$folder/$1/pid")"
    while is_running "$1" || is_listening "$1"; do sleep 0.1; done
}

start() {
    local server role
    set -m # in process groups of their own, the servers outlive a Ctrl-C
    for server in 0 1 2 3; do
        is_running $server || launch $server
    done
    set +m
    for server in 0 1 2 3; do
        until role=$(role_of $server) && [ -n "$role" ]; do
            [ $SECONDS -lt 90 ] || fail "server $server did not start; see $folder/$server/log"
            sleep 0.5
        done
        echo "127.0.0.1:2181$server $role"
    done
}

kill_leader() {
    local server
    for server in 1 2 3; do
        if is_running $server && [ "$(role_of $server)" = leader ]; then
            kill_server $server
            echo "Killed the leader, 127.0.0.1:2181$server."
            return
        fi
    done
    fail "no leader is running from $folder"
}

stop() {
    local server
    [ -f "$folder/0/zoo.cfg" ] || fail "no servers were started in $PWD"
    for server in 0 1 2 3; do
        if is_running $server; then kill_server $server; fi
        rm -rf "${folder:?}/$server"
    done
    rmdir "$folder"
}

case ${1-} in
start) start ;;
kill-leader) kill_leader ;;
stop) stop ;;
*) fail "expected start, kill-leader or stop" ;;
esac
