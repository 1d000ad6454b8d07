<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.stayline</groupId>
    <artifactId>stayline</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>stayline-cli</artifactId>
  <description>The stayline command, and the jar that holds everything</description>

  <dependencies>
    <dependency>
      <groupId>dev.stayline</groupId>
      <artifactId>stayline-client</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.stayline</groupId>
      <artifactId>stayline-gateway</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.stayline</groupId>
      <artifactId>stayline-agent</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.zxing</groupId>
      <artifactId>core</artifactId>
      <version>3.5.4</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.apache.tika</groupId>
      <artifactId>tika-core</artifactId>
      <version>4.2.0</version>
      <exclusions>
        <!-- Only for writing Markdown, which detection does not do. -->
        <exclusion>
          <groupId>org.commonmark</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline-reader</artifactId>
      <version>4.6.0</version>
    </dependency>
    <dependency>
      <groupId>org.jline</groupId>
      <artifactId>jline-terminal-ffm</artifactId>
      <version>4.6.0</version>
    </dependency>
    <dependency>
      <groupId>io.github.java-diff-utils</groupId>
      <artifactId>java-diff-utils</artifactId>
      <version>4.18</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/stayline.jar</outputFile>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/INDEX.LIST</exclude>
                    <exclude>META-INF/native/*.dll</exclude>
                    <!-- Systems that the gateway does not run on. -->
                    <exclude>lib/*.dll</exclude>
                    <exclude>%regex[(aix|freebsd|win|linux/(?!amd64|aarch64)).*libzstd.*]</exclude>
                    <exclude>org/sqlite/native/Windows/**</exclude>
                    <exclude>org/sqlite/native/FreeBSD/**</exclude>
                    <exclude>org/sqlite/native/*/x86/**</exclude>
                    <exclude>org/sqlite/native/*/arm*/**</exclude>
                    <exclude>org/sqlite/native/*/ppc64/**</exclude>
                    <exclude>org/sqlite/native/*/riscv64/**</exclude>
                    <!-- Zstd's JNI classes are ready at once. These take a quarter of a second to link, while the first session is opened. -->
                    <exclude>META-INF/versions/22/com/github/luben/**</exclude>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.DSA</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>META-INF/versions/*/OSGI-INF/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/io.netty.versions.properties</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>dev.stayline.cli.Stayline</mainClass>
                  <manifestEntries>
                    <Multi-Release>true</Multi-Release>
                    <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- The *IT tests run the finished jar. -->
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <!-- The longest (WebIT, ThirdPartyClientsIT, ThirdPartyAgentsIT) start first, and the last ones are short. -->
          <runOrder>reversealphabetical</runOrder>
          <!-- These wait more, so it takes three at a time to keep two cores busy. -->
          <forkCount>3</forkCount>
          <argLine>--enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -Djava.io.tmpdir=/var/tmp</argLine>
          <environmentVariables>
            <LC_ALL>C.UTF-8</LC_ALL>
            <!-- A recorded release has a session in /tmp, whose sandbox would look after other tests' repositories. -->
            <TMPDIR>/var/tmp</TMPDIR>
          </environmentVariables>
          <systemPropertyVariables>
            <checkout>${project.basedir}/..</checkout>
            <junit.jupiter.execution.timeout.default>8m</junit.jupiter.execution.timeout.default>
            <junit.jupiter.execution.timeout.thread.mode.default>SEPARATE_THREAD</junit.jupiter.execution.timeout.thread.mode.default>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <excludes>
                <exclude>**/LiveMediaIT.java</exclude>
              </excludes>
            </configuration>
          </execution>
          <!-- Live sound and pictures are dropped when they are late, so this one has the cores to itself. -->
          <execution>
            <id>alone</id>
            <goals>
              <goal>integration-test</goal>
            </goals>
            <configuration>
              <includes>
                <include>**/LiveMediaIT.java</include>
              </includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
