<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
"http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
 <interface name="io.phased1.Statistics">
  <method name="GetTotals">
   <arg type="a{sv}" name="daemon" direction="out"/>
   <arg type="aa{sv}" name="rules" direction="out"/>
   <arg type="aa{sv}" name="classes" direction="out"/>
  </method>
  <method name="GetPhaseTotals">
   <arg type="aa{sv}" name="phases" direction="out"/>
  </method>
 </interface>
</node>
