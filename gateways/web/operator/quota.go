package operator

import (
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"example.org/ums/ta/wire"
)

var units = []string{"MiB", "GiB", "TiB"}

func unitSize(index int) float64 { return math.Ldexp(1, 20+10*index) }

// amount is a quota in a form.
type amount struct{ Number, Unit string }

func (amount) Units() []string { return units }

func amountOf(bytes int64) amount {
	index := len(units) - 1
	for index > 0 && float64(bytes) < unitSize(index) {
		index--
	}
	return amount{humanize.FtoaWithDigits(float64(bytes)/unitSize(index), 3), units[index]}
}

// quota reads that of the form, in bytes.
func (v *visit) quota() (int64, error) {
	number, err := strconv.ParseFloat(v.Field("quota"), 64)
	index := slices.Index(units, v.Field("unit"))
	if bytes := number * unitSize(index); err == nil && index >= 0 && bytes >= 1 && bytes <= math.MaxInt64/4 {
		return int64(bytes), nil
	}
	return 0, fmt.Errorf("%.40q is not a quota; give a number above zero, like 500 or 1.5", v.Field("quota"))
}

func setQuota(v *visit) error {
	address, err := v.address()
	if err != nil {
		return err
	}
	quota, err := v.quota()
	if err != nil {
		return err
	}
	account, err := wire.SetQuota.Call(v.Context(), v.agent, wire.Account{Name: address.Name(), Quota: quota})
	if err != nil {
		return err
	}
	record(v.Visit, "set quota", about(address), slog.Int64("bytes", quota))
	note := fmt.Sprintf("%s may store %s.", account.Name, humanize.IBytes(uint64(quota)))
	if (user{account}).Full() {
		note += " That is no more than they have: nothing is deleted, but they can neither send nor receive until they make room."
	}
	return v.Done(pathOf(account.Name), note)
}
