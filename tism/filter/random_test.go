package filter

import (
	"cmp"
	"math/rand/v2"
	"path"
	"strings"
	"time"

	"example.org/ums/keys"
)

// A model is a filter's text, with its meaning written without this package's help.
type model struct {
	text  string
	match func(Attrs) bool
}

var (
	modelNames = []string{"a", "b"}
	// operands are what random filters compare with.
	operands = []Value{Int(1), Int(2), Float(2), Float(2.5), String(""), String("x"), String("XY"), String("y"), Bool(true), hour(1)}
	// modelValues has a value in each gap between operands.
	modelValues = append([]Value{
		{}, Int(0), Float(1.5), Float(2.25), Int(3), Bool(false), hour(0), hour(2), String("w"), String("xx"), String("xw"),
		String("xyx"), String("xwy"), String("yx"), String("yy"), String("yw"), String("wx"), String("wy"), String("wxyw"), String("z"),
	}, operands...)
)

func hour(n int) Value { return Time(time.Date(2024, 3, 1, n, 0, 0, 0, time.UTC)) }

// modelEvents returns every event over the model's names and values.
func modelEvents() (events []Attrs) {
	for _, a := range modelValues {
		for _, b := range modelValues {
			event := Attrs{"a": a, "b": b}
			for name, value := range event {
				if value == missing {
					delete(event, name)
				}
			}
			events = append(events, event)
		}
	}
	return events
}

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 6))} }

func pick[T any](d dice, items ...T) T { return items[d.IntN(len(items))] }

func modelOrder(v, w Value) (order int, ok bool) {
	x, isNumber := v.Float()
	if y, ok := w.Float(); ok && isNumber {
		return cmp.Compare(x, y), true
	}
	return strings.Compare(strings.ToLower(v.String()), strings.ToLower(w.String())), v.Kind() == w.Kind()
}

func (d dice) test(name string) model {
	v, w := pick(d, operands...), pick(d, operands...)
	is := func(got, operand Value, orders ...int) bool {
		order, ok := modelOrder(got, operand)
		return ok && (order == orders[0] || order == orders[len(orders)-1])
	}
	switch op := pick(d, "=", "=", "=", "!=", "<", "<=", ">", ">=", "in", "any", "prefix", "suffix", "contains", "like", "digest"); op {
	case "digest":
		word := func() string { return digestOf(name, pick(d, "x", "xy", "y", "w")).spell(1 + d.IntN(digestWidth)) }
		first, second := word(), word()
		return model{name + ` digest "` + first + " " + second + `"`, func(a Attrs) bool {
			own := keys.Sum("filter digest", []byte(name+"\x00"+strings.ToLower(a[name].String()))).String()
			return a[name].Kind() == KindString && (strings.HasPrefix(own, first) || strings.HasPrefix(own, second))
		}}
	case "any":
		return model{name + " any", func(a Attrs) bool { return a[name] != missing }}
	case "in":
		return model{name + " in (" + v.Literal() + ", " + w.Literal() + ")", func(a Attrs) bool { return is(a[name], v, 0) || is(a[name], w, 0) }}
	case "prefix", "suffix", "contains", "like":
		text := pick(d, "x", "y", "xy")
		if op == "like" {
			text = pick(d, "x*y", "?", "x?", "*?y", "*x*y*", "?*", "x", "*")
		}
		glob := map[string]string{"prefix": text + "*", "suffix": "*" + text, "contains": "*" + text + "*", "like": text}[op]
		return model{name + " " + op + " " + Quote(text), func(a Attrs) bool {
			fits, _ := path.Match(glob, strings.ToLower(a[name].String()))
			return fits && a[name].Kind() == KindString
		}}
	default:
		if v.Kind() == KindBool && op != "=" {
			op = "!="
		}
		orders := map[string][]int{"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}[op]
		return model{name + " " + op + " " + v.Literal(), func(a Attrs) bool { return is(a[name], v, orders...) }}
	}
}

func (d dice) model(depth int, names ...string) model {
	if depth == 0 || d.IntN(5) == 0 {
		return d.test(pick(d, names...))
	}
	l, r := d.model(depth-1, names...), d.model(depth-1, names...)
	switch d.IntN(5) {
	case 0:
		return model{"not (" + l.text + ")", func(a Attrs) bool { return !l.match(a) }}
	case 1, 2:
		return model{"(" + l.text + ") or (" + r.text + ")", func(a Attrs) bool { return l.match(a) || r.match(a) }}
	}
	return model{"(" + l.text + ") and (" + r.text + ")", func(a Attrs) bool { return l.match(a) && r.match(a) }}
}
