package page

import (
	"net/http"
	"time"
	_ "time/tzdata" // The user's zone need not be one that the server's system knows.
)

// The cookies that say how a browser wants its pages. The script sets the first.
const (
	zoneCookie  = "ums-zone"
	themeCookie = "ums-theme"
)

// Theme is Light or Dark, or empty to follow the browser.
type Theme string

// The themes.
const (
	Light Theme = "light"
	Dark  Theme = "dark"
)

// Theme returns the one that was chosen in this browser.
func (v *Visit) Theme() Theme {
	if c, err := v.R.Cookie(themeCookie); err == nil && (Theme(c.Value) == Light || Theme(c.Value) == Dark) {
		return Theme(c.Value)
	}
	return ""
}

// SetTheme chooses one, for as long as a browser keeps a cookie.
func (v *Visit) SetTheme(theme Theme) {
	const longest = 400 * 24 * 60 * 60
	http.SetCookie(v.W, &http.Cookie{Name: themeCookie, Value: string(theme), Path: "/", MaxAge: longest, SameSite: http.SameSiteLaxMode})
}

// Zone returns the browser's time zone, or else the server's.
func (v *Visit) Zone() *time.Location {
	if v.zone == nil {
		v.zone = time.Local
		if c, err := v.R.Cookie(zoneCookie); err == nil {
			if zone, err := time.LoadLocation(c.Value); err == nil {
				v.zone = zone
			}
		}
	}
	return v.zone
}
