export const PORT = 8740;
