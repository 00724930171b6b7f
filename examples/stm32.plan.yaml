# An STM32F103 board with USB-C, an I2C port, a serial header and two LEDs, composed from templates.
# From an empty folder to a routed board:
#   kiwright apply examples/stm32.plan.yaml --profile build --mode write
steps:
  - {tool: project_create, args: {name: stm32}}
  - {tool: project_set_title_block, args: {title: STM32F103 board, rev: A}}

  # Ports meet by their nets' names: +5V, +3V3, GND, USB_D+ and USB_D-.
  - id: mcu
    tool: template_apply
    args:
      template: stm32
      parameters: {usb: true, swd: header}
      nets: {PB6: SCL, PB7: SDA, PA9: TXD, PA10: RXD, PA5: STATUS}
  - {id: usb, tool: template_apply, args: {template: usb_c_data}}
  - {tool: template_apply, args: {template: ldo}}
  - {id: i2c, tool: template_apply, args: {template: i2c, parameters: {connector: header}}}
  - {tool: template_apply, args: {template: led}}
  - {tool: template_apply, args: {template: led, parameters: {color: red}, nets: {DRIVE: STATUS}}}
  - tool: sch_build_circuit
    args:
      title: Serial
      parts:
        - ref: J4
          symbol: Connector_Generic:Conn_01x03
          value: UART
          footprint: Connector_PinHeader_2.54mm:PinHeader_1x03_P2.54mm_Vertical
      nets: {TXD: [J4.1], RXD: [J4.2], GND: [J4.3]}

  - {tool: pcb_sync_from_schematic}
  - {tool: pcb_set_outline, args: {width: 54, height: 36, corner_radius: 2}}
  - tool: pcb_place
    args:
      constraints:
        - {ref: {$from: usb.refs.connector}, edge: left}
        - {ref: {$from: usb.refs.protection}, near: {$from: usb.refs.connector}, within: 6}
        - {ref: {$from: mcu.refs.swd_header}, edge: right}
        - {ref: {$from: i2c.refs.connector}, edge: top}
        - {ref: J4, edge: bottom}
  - {tool: pcb_add_zone, args: {net: GND, layers: [F.Cu, B.Cu]}}
  - {tool: pcb_route}
