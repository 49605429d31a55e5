<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven's settings. Some dependencies name other repositories, and no jar may come from those. -->
<settings>
  <mirrors>
    <mirror>
      <id>only-central</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///dev/null</url>
      <blocked>true</blocked>
    </mirror>
  </mirrors>
</settings>
