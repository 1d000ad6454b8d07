<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.stayline</groupId>
  <artifactId>stayline</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>Stayline</name>
  <description>A self-hosted gateway for coding agents</description>

  <modules>
    <module>protocol</module>
    <module>client</module>
    <module>examples</module>
    <module>web</module>
    <module>rooms</module>
    <module>gateway</module>
    <module>agent</module>
    <module>cli</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>25</maven.compiler.release>
    <!-- Most tests wait on processes, so two at a time take little more than half as long. -->
    <forkCount>2</forkCount>
    <!-- Node.js reads this file at each of its starts, and the tests speak only to loopback. -->
    <surefire.excludedEnvironmentVariables>NODE_EXTRA_CA_CERTS</surefire.excludedEnvironmentVariables>
    <failsafe.excludedEnvironmentVariables>NODE_EXTRA_CA_CERTS</failsafe.excludedEnvironmentVariables>
    <!-- So that CI ends within 25 minutes. -->
    <excludedGroups>long</excludedGroups>
    <errorprone>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode</errorprone>
    <javac>jdk.compiler/com.sun.tools.javac</javac>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.stayline</groupId>
        <artifactId>stayline-protocol</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.stayline</groupId>
        <artifactId>stayline-client</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.stayline</groupId>
        <artifactId>stayline-rooms</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.stayline</groupId>
        <artifactId>stayline-gateway</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.stayline</groupId>
        <artifactId>stayline-agent</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>4.2.22.Final</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>6.1.3</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.4.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <!-- So that the longest, SimulationTest and HostsTest, are not left for last. -->
            <runOrder>alphabetical</runOrder>
            <!-- These tests are too short for the optimising compiler to repay its cost. -->
            <argLine>--enable-native-access=ALL-UNNAMED -XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
            <environmentVariables>
              <LC_ALL>C.UTF-8</LC_ALL>
            </environmentVariables>
            <systemPropertyVariables>
              <checkout>${project.basedir}/..</checkout>
              <junit.jupiter.execution.timeout.default>2m</junit.jupiter.execution.timeout.default>
              <junit.jupiter.execution.timeout.thread.mode.default>SEPARATE_THREAD</junit.jupiter.execution.timeout.thread.mode.default>
            </systemPropertyVariables>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Maven runs on an older Java: find a JDK 25 for the compiler and the tests. -->
    <profile>
      <id>toolchain</id>
      <activation>
        <jdk>(,25)</jdk>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-toolchains-plugin</artifactId>
            <version>3.3.0</version>
            <executions>
              <execution>
                <goals>
                  <goal>select-jdk-toolchain</goal>
                </goals>
                <configuration>
                  <version>[25,)</version>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- The formatter works only when Maven itself runs on 25, as it does in CI. -->
    <profile>
      <id>format</id>
      <activation>
        <jdk>[25,)</jdk>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.11.0</version>
            <configuration>
              <java>
                <googleJavaFormat>
                  <version>2.0.0</version>
                </googleJavaFormat>
              </java>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- The quick tests: `mvn test -Dquick`. -->
    <profile>
      <id>quick</id>
      <activation>
        <property>
          <name>quick</name>
        </property>
      </activation>
      <properties>
        <excludedGroups>slow,long</excludedGroups>
      </properties>
    </profile>

    <!-- Every test, with every agent, at its full size: `mvn verify -Dlong`. -->
    <profile>
      <id>long</id>
      <activation>
        <property>
          <name>long</name>
        </property>
      </activation>
      <properties>
        <excludedGroups>none()&amp;any()</excludedGroups>
      </properties>
    </profile>

    <!-- Error Prone on all code, NullAway on source. The launcher's build passes -Dquick. -->
    <profile>
      <id>lint</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <properties>
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.53.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
              <compilerArgs>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <!-- For a toolchain's compiler. Maven's own has these from .mvn/jvm.config. -->
                <arg>-J-XX:TieredStopAtLevel=1</arg>
                <arg>-J--add-exports=${javac}.api=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.file=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.main=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.model=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.parser=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.processing=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.tree=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.util=ALL-UNNAMED</arg>
                <arg>-J--add-opens=${javac}.code=ALL-UNNAMED</arg>
                <arg>-J--add-opens=${javac}.comp=ALL-UNNAMED</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.stayline -XepOpt:NullAway:JSpecifyMode=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=dev.stayline</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
