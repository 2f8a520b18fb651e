"""A Kerberos realm on loopback, served by MIT's krb5kdc."""

import os
import subprocess

from harness import is_listening, wait_until
from servers import Server

REALM = "BENCH.TEST"


class Realm(Server):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.config = folder / "krb5.conf"
        self.config.write_text(f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1
[realms]
{REALM} = {{
kdc = {self.host}
kdc_listen = ""
kdc_tcp_listen = {self.host}
database_name = {folder}/principals
key_stash_file = {folder}/stash
}}
[logging]
kdc = FILE:{folder}/kdc.log
""")
        self.environment = {"KRB5_CONFIG": str(self.config), "KRB5_KDC_PROFILE": str(self.config),
                            "KRB5CCNAME": f"FILE:{folder}/no-tickets",
                            "KRB5_CLIENT_KTNAME": f"{folder}/no-keytab"}

    def run(self, *command, **environment):
        subprocess.run(command, env={**os.environ, **self.environment, **environment}, check=True,
                       capture_output=True)

    def start(self):
        self.run("/usr/sbin/kdb5_util", "create", "-s", "-P", "master")
        self.process = subprocess.Popen(["/usr/sbin/krb5kdc", "-n"], stderr=subprocess.DEVNULL,
                                        env={**os.environ, **self.environment})
        wait_until(lambda: is_listening(self.port), "the KDC")

    def add_principal(self, name):
        """Returns its keytab."""
        keytab = self.folder / f"{name.replace('/', '-')}.keytab"
        for query in f"addprinc -randkey {name}", f"ktadd -k {keytab} {name}":
            self.run("/usr/sbin/kadmin.local", "-q", query)
        return keytab
