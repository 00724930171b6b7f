"""Small circuits as people type them, with rails named in many ways. None is placed."""

from support.client import step

_SOIC8, _SOIC14 = "Package_SO:SOIC-8_3.9x4.9mm_P1.27mm", "Package_SO:SOIC-14_3.9x8.7mm_P1.27mm"


def _chip(ref, symbol, footprint=None):
    return [{"ref": ref, "symbol": symbol} | ({"footprint": footprint} if footprint else {})]


def _header(ref, pins):
    footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x0{pins}_P2.54mm_Vertical"
    return _chip(ref, f"Connector_Generic:Conn_01x0{pins}", footprint)


def _small(**values):
    packages = {"R": "Resistor_SMD:R_0603_1608Metric", "C": "Capacitor_SMD:C_0603_1608Metric"}
    return [
        {"ref": ref, "symbol": f"Device:{ref[0]}", "value": value, "footprint": packages[ref[0]]}
        for ref, value in values.items()
    ]


def _steps(name, size, parts, nets):
    chips = [part["ref"] for part in parts if not part["symbol"].startswith(("Device:", "Connector"))]
    nets = {net: pins.split() for net, pins in nets.items()}
    return [
        step("project_create", name=name),
        step("sch_build_circuit", parts=parts, nets=nets, no_connect=chips),
        step("pcb_sync_from_schematic"),
        step("pcb_set_outline", width=size[0], height=size[1]),
    ]


CIRCUITS = {
    "timer": _steps(
        "timer",
        (40, 30),
        _chip("U1", "Timer:NE555D")
        + _header("J1", 3)
        + _small(R1="10k", R2="47k", R3="1k", C1="1u", C2="10n", C3="100n", C4="10u"),
        {
            "BATT": "J1.1 U1.8 U1.4 R1.1 C3.1 C4.1",
            "RTN": "J1.3 U1.1 C1.2 C2.2 C3.2 C4.2",
            "DIS": "U1.7 R1.2 R2.1",
            "THR": "U1.6 U1.2 R2.2 C1.1",
            "CV": "U1.5 C2.1",
            "Q": "U1.3 R3.1",
            "OUT": "R3.2 J1.2",
        },
    ),
    "amplifier": _steps(
        "amplifier",
        (50, 35),
        _chip("U1", "Amplifier_Operational:TL072", _SOIC8)
        + _chip("U2", "Amplifier_Operational:TL072", _SOIC8)
        + _header("J1", 3)
        + _header("J2", 3)
        + _small(R1="10k", R2="100k", R3="10k", R4="10k", C1="10u", C2="10u")
        + _small(C3="100n", C4="100n", C5="100n", C6="100n"),
        {
            "POS": "J1.1 U1.8 U2.8 C1.1 C3.1 C5.1",
            "NEG": "J1.3 U1.4 U2.4 C2.2 C4.2 C6.2",
            "COM": "J1.2 J2.2 U1.3 U2.3 C1.2 C2.1 C3.2 C4.1 C5.2 C6.1",
            "IN": "J2.1 R1.1",
            "A": "R1.2 R2.1 U1.2",
            "B": "R2.2 U1.1 U1.5",
            "C": "U1.6 U1.7 R3.1",
            "D": "R3.2 R4.1 U2.2",
            "E": "R4.2 U2.1 U2.5",
            "OUT": "U2.6 U2.7 J2.3",
        },
    ),
    "sensor": _steps(
        "sensor",
        (50, 35),
        _chip("U1", "MCU_Microchip_ATmega:ATmega328P-A")
        + _chip("U2", "Sensor:BME280")
        + _chip("U3", "Regulator_Linear:AP2112K-3.3")
        + _chip("U4", "Memory_EEPROM:24LC256", _SOIC8)
        + _header("J1", 4)
        + _small(R1="4k7", R2="4k7", C1="1u", C2="1u", C3="100n", C4="100n", C5="100n", C6="100n"),
        {
            "5V_USB": "J1.1 U3.1 U3.3 C1.1",
            "3V3_MAIN": "U3.5 U1.4 U1.18 U2.2 U2.6 U2.8 U4.8 R1.1 R2.1 C2.1 C3.1 C4.1 C5.1 C6.1",
            "0V": "J1.4 U3.2 U1.3 U2.1 U2.5 U2.7 U4.1 U4.2 U4.3 U4.4 U4.7 C1.2 C2.2 C3.2 C4.2 C5.2 C6.2",
            "SDA": "U1.27 U2.3 U4.5 R1.2",
            "SCL": "U1.28 U2.4 U4.6 R2.2",
            "RX": "U1.30 J1.2",
            "TX": "U1.31 J1.3",
        },
    ),
    "lights": _steps(
        "lights",
        (55, 35),
        _chip("MCU1", "MCU_Microchip_ATtiny:ATtiny84A-SS", _SOIC14)
        + _chip("X1", "Oscillator:ASE-xxxMHz")
        + _chip("D1", "LED:WS2812B")
        + _chip("D2", "LED:WS2812B")
        + _header("J1", 2)
        + _small(C1="0.1uF", C2="0.1uF", C3="0.1uF", C4="0.1uF", C5="22uF"),
        {
            "vcc": "J1.1 MCU1.1 X1.4 X1.1 D1.1 D2.1 C1.1 C2.1 C3.1 C4.1 C5.1",
            "gnd": "J1.2 MCU1.14 X1.2 D1.3 D2.3 C1.2 C2.2 C3.2 C4.2 C5.2",
            "CLK": "X1.3 MCU1.2",
            "DATA": "MCU1.7 D1.4",
            "NEXT": "D1.2 D2.4",
        },
    ),
}
