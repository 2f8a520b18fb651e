<!-- The requests of a lock service, in XML, which has the same keys as YAML. Give this file as the
     config. The run deletes /keeper-bench-locks before and after, and touches nothing else. -->
<clickhouse>
    <name>locks</name>
    <concurrency>16</concurrency>
    <warmup_seconds>1</warmup_seconds>
    <timelimit>10</timelimit>

    <connections>
        <host>localhost:9181</host>
        <sessions>16</sessions>
    </connections>

    <setup>
        <node>
            <name>keeper-bench-locks</name>
            <node>
                <repeat>20</repeat>
                <name><random_string><size>8</size></random_string></name>
                <tag>locks</tag>
            </node>
        </node>
    </setup>

    <generator>
        <requests>
            <!-- Join the line for a lock, or leave one. A few locks are wanted most. -->
            <create>
                <weight>4</weight>
                <path><tagged>locks</tagged></path>
                <zipf>1.2</zipf>
                <ephemeral>true</ephemeral>
                <sequential>true</sequential>
                <keep_count>64</keep_count>
                <tag>waiters</tag>
            </create>
            <!-- See who is in line, and wait for one of them to go. -->
            <list>
                <weight>3</weight>
                <path><tagged>locks</tagged></path>
                <zipf>1.2</zipf>
            </list>
            <exists>
                <weight>2</weight>
                <path><tagged>waiters</tagged></path>
                <watch_probability>1</watch_probability>
            </exists>
            <sync/>
        </requests>
    </generator>
</clickhouse>
