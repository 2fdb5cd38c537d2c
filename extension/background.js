// The click grants access to this tab's origin alone, for as long as the tab stays there.
chrome.action.onClicked.addListener((tab) => {
  const query = new URLSearchParams({ tab: tab.id });
  chrome.tabs.create({ url: `reader.html?${query}`, index: tab.index + 1, openerTabId: tab.id });
});
