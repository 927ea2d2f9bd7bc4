// Package members tests real servers that know each other only through their tree.
package members
