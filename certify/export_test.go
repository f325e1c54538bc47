package certify

// CompareWith lets a simulation hold each of its certificates against every other without making them again.
var CompareWith = compareWith
