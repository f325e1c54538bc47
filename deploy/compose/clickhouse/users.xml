<clickhouse>
    <profiles>
        <reader>
            <!-- 2 forbids writing, but lets the client set its own time-out, as Grafana's plugin does. -->
            <readonly>2</readonly>
        </reader>
    </profiles>
    <users>
        <!-- For mcpcert, which creates and migrates its own database. -->
        <writer>
            <password from_env="WRITER_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>default</profile>
            <grants>
                <query>GRANT SELECT, INSERT, CREATE, ALTER ON mcpcert.*</query>
                <query>GRANT TABLE ENGINE ON ReplacingMergeTree</query>
            </grants>
        </writer>
        <!-- For Grafana, whose users can send any query. -->
        <reader>
            <password from_env="READER_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>reader</profile>
            <grants><query>GRANT SELECT ON mcpcert.*</query></grants>
        </reader>
    </users>
</clickhouse>
