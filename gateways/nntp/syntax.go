package nntp

import (
	"strconv"
	"strings"
	"time"

	"example.org/ums/ua"
)

// everything is the range of a whole group.
var everything = ua.ArticleRange{From: 1, To: ua.MaxArticleNumber}

func only(n ua.ArticleNumber) ua.ArticleRange { return ua.ArticleRange{From: n, To: n} }

// parseNumber takes up to 16 digits (RFC 3977 section 9.8). One that is beyond all
// articles stays just beyond them.
func parseNumber(text string) (ua.ArticleNumber, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || len(text) > 16 {
		return 0, errSyntax
	}
	return ua.ArticleNumber(min(n, uint64(ua.MaxArticleNumber)+1)), nil
}

// parseRange takes 3, 3- or 3-5.
func parseRange(text string) (r ua.ArticleRange, err error) {
	from, to, dash := strings.Cut(text, "-")
	switch r.From, err = parseNumber(from); {
	case err != nil || !dash:
		r.To = r.From
	case to == "":
		r.To = ua.MaxArticleNumber
	default:
		r.To, err = parseNumber(to)
	}
	return r, err
}

// parseMessageID returns one without its brackets, if the text is one.
func parseMessageID(text string) (string, bool) {
	inner, opens := strings.CutPrefix(text, "<")
	id, closes := strings.CutSuffix(inner, ">")
	return id, opens && closes
}

// parseTime takes the date, time and optional GMT of RFC 3977, section 7.3.2.
func parseTime(args []string, now time.Time) (time.Time, error) {
	date, zone := args[0], now.Location()
	if len(args) == 3 {
		if zone = time.UTC; !strings.EqualFold(args[2], "GMT") {
			return time.Time{}, errSyntax
		}
	}
	if len(date) == 6 { // The latest year that ends so, and has begun.
		century := now.Year() / 100
		if date[:2] > now.Format("06") {
			century--
		}
		date = strconv.Itoa(century) + date
	}
	t, err := time.ParseInLocation("20060102 150405", date+" "+args[1], zone)
	if err != nil {
		return t, errSyntax
	}
	return t, nil
}
