<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
"http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
 <interface name="io.phased1.Manager">
  <method name="Attach">
   <arg type="u" name="pid" direction="in"/>
   <arg type="a{sv}" name="settings" direction="in"/>
   <arg type="o" name="target" direction="out"/>
  </method>
  <method name="AttachPidfd">
   <arg type="h" name="pidfd" direction="in"/>
   <arg type="a{sv}" name="settings" direction="in"/>
   <arg type="o" name="target" direction="out"/>
  </method>
  <method name="Detach">
   <arg type="u" name="pid" direction="in"/>
  </method>
  <method name="DetachPidfd">
   <arg type="h" name="pidfd" direction="in"/>
  </method>
  <method name="Find">
   <arg type="u" name="pid" direction="in"/>
   <arg type="o" name="target" direction="out"/>
  </method>
  <method name="FindPidfd">
   <arg type="h" name="pidfd" direction="in"/>
   <arg type="o" name="target" direction="out"/>
  </method>
  <method name="ListHistory">
   <arg type="a{sv}" name="query" direction="in"/>
   <arg type="a(a{sv}a(qayay)a(suaat)a(xxttsussbba{sd}a(usd)at))" name="targets" direction="out"/>
   <arg type="a(sutt)" name="totals" direction="out"/>
   <arg type="s" name="cursor" direction="out"/>
  </method>
  <property name="Version" type="s" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
  </property>
  <property name="Refused" type="a(usss)" access="read">
   <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
  </property>
 </interface>
</node>
