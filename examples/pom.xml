<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.stayline</groupId>
    <artifactId>stayline</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>stayline-examples</artifactId>
  <description>Programs built on the client library alone</description>

  <dependencies>
    <dependency>
      <groupId>dev.stayline</groupId>
      <artifactId>stayline-client</artifactId>
    </dependency>
  </dependencies>
</project>
