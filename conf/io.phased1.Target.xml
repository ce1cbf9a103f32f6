<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
"http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
 <interface name="io.phased1.Target">
  <property name="Pid" type="u" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
  </property>
  <property name="Pids" type="au" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Name" type="s" access="read">
  </property>
  <property name="Rule" type="s" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Phase" type="u" access="read">
  </property>
  <property name="Class" type="s" access="read">
  </property>
  <property name="Sequence" type="t" access="read">
  </property>
  <property name="OnsetUsec" type="t" access="read">
  </property>
  <property name="ClockOffsetUsec" type="x" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
  </property>
  <property name="Details" type="a{sv}" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Paused" type="b" access="read">
  </property>
  <property name="Activity" type="s" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Backend" type="s" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Events" type="as" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Kernel" type="b" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
  </property>
  <property name="MemorySource" type="s" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Rate" type="d" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Threads" type="u" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Samples" type="t" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Lost" type="t" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Coverage" type="d" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Notes" type="as" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Settings" type="a{ss}" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="Model" type="s" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="PhaseSet" type="s" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <property name="PhaseIds" type="a{uu}" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
  <method name="ListPhases">
   <arg type="aa{sv}" name="phases" direction="out"/>
  </method>
  <method name="ListCode">
   <arg type="t" name="start_usec" direction="out"/>
   <arg type="a(ua(std))" name="code" direction="out"/>
  </method>
  <method name="ListMappedCode">
   <arg type="t" name="start_usec" direction="out"/>
   <arg type="a(ua(std))" name="code" direction="out"/>
   <arg type="a(tttayay)" name="mappings" direction="out"/>
   <arg type="a(ut)" name="processes" direction="out"/>
  </method>
  <method name="ListStacks">
   <arg type="t" name="start_usec" direction="out"/>
   <arg type="a(ua(std))" name="code" direction="out"/>
   <arg type="a(tttayay)" name="mappings" direction="out"/>
   <arg type="a(ut)" name="processes" direction="out"/>
   <arg type="a(sbaat)" name="stacks" direction="out"/>
  </method>
  <method name="GetStacks">
   <arg type="u" name="phase" direction="in"/>
   <arg type="t" name="start_usec" direction="out"/>
   <arg type="a(ua(std))" name="code" direction="out"/>
   <arg type="a(tttayay)" name="mappings" direction="out"/>
   <arg type="a(ut)" name="processes" direction="out"/>
   <arg type="a(sbaat)" name="stacks" direction="out"/>
  </method>
  <method name="ListMemoryWaits">
   <arg type="t" name="start_usec" direction="out"/>
   <arg type="a(ua(std))" name="code" direction="out"/>
   <arg type="a(tttayay)" name="mappings" direction="out"/>
   <arg type="a(ut)" name="processes" direction="out"/>
  </method>
  <method name="Pause">
  </method>
  <method name="Resume">
  </method>
  <signal name="PhaseChanged">
   <arg type="u" name="pid"/>
   <arg type="t" name="sequence"/>
   <arg type="t" name="onset_usec"/>
   <arg type="t" name="detected_usec"/>
   <arg type="u" name="from"/>
   <arg type="u" name="to"/>
   <arg type="s" name="class"/>
   <arg type="a{sv}" name="details"/>
  </signal>
  <signal name="PhasesMerged">
   <arg type="u" name="gone"/>
   <arg type="u" name="kept"/>
  </signal>
  <signal name="Ended">
   <arg type="s" name="reason"/>
  </signal>
 </interface>
</node>
