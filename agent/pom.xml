<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.stayline</groupId>
    <artifactId>stayline</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>stayline-agent</artifactId>
  <description>The built-in ACP agents</description>

  <dependencies>
    <dependency>
      <groupId>dev.stayline</groupId>
      <artifactId>stayline-protocol</artifactId>
    </dependency>
  </dependencies>
</project>
