package filter

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
)

func TestParseValue(t *testing.T) {
	march := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]Value{
		"0": Int(0), "-12": Int(-12), "12.50": Float(12.5), "1e+21": Float(1e21), "TRUE": Bool(true), "false": Bool(false),
		"2024-03-01": Time(march), "2024-03-01 01:00": Time(march.Add(time.Hour)), "2024-03-01T02:00:00+02:00": Time(march),
	} {
		check.Equal(t, text, ParseValue(text), want)
		check.Equal(t, text+" as shown", ParseValue(want.String()), want)
	}
	for _, text := range []string{"", "007", "+4420", "12e45", "1,5", "1.2.3", "NaN", "0x10", "1.0e999", "2024-02-30", strings.Repeat("9", 30)} {
		check.Equal(t, text, ParseValue(text), String(text))
	}
	check.Equal(t, "infinity", Float(math.Inf(1)).Kind(), KindNone)
}

func TestFoldName(t *testing.T) {
	for header, want := range map[string]string{
		"\uFEFF First  Edition ": "first_edition", "Price (€)": "price", "E-Mail": "e_mail", "GRÖSSE": "grösse", "著者": "著者", "#": "",
	} {
		check.Equal(t, header, FoldName(header), want)
	}
}

func TestAttrsKeepTheirKindsWhenEncoded(t *testing.T) {
	attrs := Attrs{"b": Bool(true), "f": Float(2), "i": Int(-2), "s": String("7"), "t": ParseValue("1970-01-01T00:00:01Z")}
	data := codec.Encode(attrs)
	check.Equal(t, "CBOR", hex.EncodeToString(data), "a56162f56166f94000616921617361376174811a000f4240")
	text := check.Must(json.Marshal(attrs))(t)
	check.Equal(t, "JSON", string(text), `{"b":true,"f":2.0,"i":-2,"s":"7","t":"1970-01-01T00:00:01Z"}`)
	var fromCBOR, fromJSON Attrs
	check.OK(t, codec.Decode(data, &fromCBOR))
	check.OK(t, json.Unmarshal(text, &fromJSON))
	check.Same(t, "decoded", []Attrs{fromCBOR, fromJSON}, []Attrs{attrs, attrs})
}

func TestDecodingRefuses(t *testing.T) {
	for what, data := range map[string]string{
		"NaN": "f97e00", "minus zero": "f98000", "a padded integer": "1801", "a huge integer": "1bffffffffffffffff",
		"bytes": "4100", "broken text": "61ff", "a time past 9999": "811b7fffffffffffffff", "two times": "820101",
	} {
		check.Is(t, what, codec.DecodeLoose(check.Sure(hex.DecodeString(data)), new(Value)), codec.ErrMalformed)
	}
	for _, text := range []string{"a=1", "a = ", strings.Repeat("not ", MaxDepth+1) + "a any"} {
		check.Is(t, text, codec.DecodeLoose(codec.Encode(text), new(Filter)), codec.ErrMalformed)
	}
}

func TestCheckBoundsAttrs(t *testing.T) {
	filled := func(count, size int) Attrs {
		attrs := Attrs{}
		for i := range count {
			attrs["a"+strconv.Itoa(i)] = String(strings.Repeat("x", size))
		}
		return attrs
	}
	check.OK(t, filled(MaxAttrs, 1).Check())
	check.OK(t, filled(1, MaxValue).Check())
	for what, attrs := range map[string]Attrs{
		"many": filled(MaxAttrs+1, 1), "a long value": filled(1, MaxValue+1), "large": filled(5, MaxValue), "no value": {"a": {}},
		"no name": {"": Int(1)}, "an unfolded name": {"A\n": Int(1)}, "a long name": {strings.Repeat("a", MaxName+1): Int(1)},
	} {
		check.Is(t, what, attrs.Check(), ErrAttrs)
	}
}
